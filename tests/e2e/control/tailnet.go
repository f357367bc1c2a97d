package main

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"tailscale.com/net/tsaddr"
	"tailscale.com/tailcfg"
	"tailscale.com/types/key"
)

// A tailnet is what the admin API shows and changes. Its methods need the lock, which view and edit take.
type tailnet struct {
	mu     sync.Mutex
	domain string
	// sendMaps gives every connected node a new network map.
	sendMaps func()

	devices      []*device
	keys         []*authKey
	services     map[string]*service
	servicesMade int
	grants       []grant
	// challenges holds the TXT records that nodes have set for ACME, by name.
	challenges map[string][]string
}

type device struct {
	id      tailcfg.StableNodeID
	nodeKey key.NodePublic
	// label is the first label of its MagicDNS name. It differs from hostname if that was taken.
	label     string
	hostname  string
	addresses []netip.Prefix
	tags      []string
	// user is the login name of an untagged device's owner.
	user     string
	created  time.Time
	lastSeen time.Time
	// streams counts its open requests for network maps. It is online while there are any.
	streams int
	// endpoints is where the node last said that peers can reach it.
	endpoints []netip.AddrPort

	advertisedRoutes []netip.Prefix
	approvedRoutes   []netip.Prefix
	// servicesHash changes when the node's Tailscale Services do, which must then be asked for.
	servicesHash       string
	advertisedServices []string
}

type authKey struct {
	id, text, description string
	tags                  []string
	user                  string
	expires               time.Time
	// spent is when it was used or revoked.
	spent time.Time
}

type service struct {
	Name        string            `json:"name"`
	Addrs       []netip.Addr      `json:"addrs"`
	Ports       []string          `json:"ports"`
	Tags        []string          `json:"tags,omitempty"`
	Comment     string            `json:"comment,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func newTailnet(domain string, sendMaps func()) *tailnet {
	return &tailnet{domain: domain, sendMaps: sendMaps, services: map[string]*service{}, challenges: map[string][]string{}}
}

func (t *tailnet) view(look func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	look()
}

func (t *tailnet) edit(change func()) {
	t.view(change)
	t.sendMaps()
}

func first[T any](items []*T, matches func(*T) bool) *T {
	if index := slices.IndexFunc(items, matches); index >= 0 {
		return items[index]
	}
	return nil
}

func (t *tailnet) deviceWithKey(nodeKey key.NodePublic) *device {
	return first(t.devices, func(d *device) bool { return d.nodeKey == nodeKey })
}

func (t *tailnet) deviceWithID(id string) *device {
	return first(t.devices, func(d *device) bool { return string(d.id) == id })
}

func (t *tailnet) fullName(label string) string {
	return strings.TrimPrefix(label, "svc:") + "." + t.domain
}

// isTaken reports whether a device or a Tailscale Service has the name. The two share one set of names.
func (t *tailnet) isTaken(label string) bool {
	return t.services["svc:"+label] != nil || first(t.devices, func(d *device) bool { return d.label == label }) != nil
}

func (t *tailnet) freeLabel(hostname string) string {
	label := strings.ToLower(hostname)
	for number := 1; t.isTaken(label); number++ {
		label = fmt.Sprintf("%s-%d", strings.ToLower(hostname), number)
	}
	return label
}

func (t *tailnet) nextServiceAddresses() []netip.Addr {
	t.servicesMade++
	address := netip.AddrFrom4([4]byte{100, 90, byte(t.servicesMade >> 8), byte(t.servicesMade)})
	return []netip.Addr{address, tsaddr.Tailscale4To6(address)}
}

// hostOf returns the device that gets a Tailscale Service's traffic, or nil.
func (t *tailnet) hostOf(name string) *device {
	return first(t.devices, func(d *device) bool { return d.isOnline() && slices.Contains(d.advertisedServices, name) })
}

func (k *authKey) isUsable() bool {
	return k.spent.IsZero() && time.Now().Before(k.expires)
}

func (d *device) isOnline() bool {
	return d.streams > 0
}

// seemsOnline is what the admin API says. A real control server also takes a while to notice that a node has gone.
func (d *device) seemsOnline() bool {
	return d.isOnline() || time.Since(d.lastSeen) < 10*time.Second
}

func (d *device) enabledRoutes() []netip.Prefix {
	isUnapproved := func(route netip.Prefix) bool { return !slices.Contains(d.approvedRoutes, route) }
	return slices.DeleteFunc(slices.Clone(d.advertisedRoutes), isUnapproved)
}
