package main

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"time"

	"tailscale.com/net/tsaddr"
	"tailscale.com/tailcfg"
)

// editMap makes one node's network map show the tailnet's names, tags, users, routes, grants and Tailscale Services.
func (t *tailnet) editMap(netmap *tailcfg.MapResponse) {
	netmap.ControlTime = new(time.Now())
	self := t.deviceWithKey(netmap.Node.Key)
	if self == nil {
		// The device was deleted, so its node must log in again.
		netmap.Node.KeyExpiry = time.Now().Add(-time.Minute)
		netmap.Peers = nil
		return
	}

	netmap.Domain = t.domain
	netmap.UserProfiles = []tailcfg.UserProfile{t.editNode(netmap.Node, self)}
	netmap.Node.CapMap = t.capabilities(self)
	netmap.DNSConfig = t.dnsConfig(self)
	netmap.PacketFilter = append(netmap.PacketFilter, t.grantRules()...)
	var peers []*tailcfg.Node
	for _, peer := range netmap.Peers {
		if d := t.deviceWithKey(peer.Key); d != nil {
			netmap.UserProfiles = append(netmap.UserProfiles, t.editNode(peer, d))
			peers = append(peers, peer)
		}
	}
	netmap.Peers = peers
}

// editNode returns the profile of the node's user.
func (t *tailnet) editNode(node *tailcfg.Node, d *device) tailcfg.UserProfile {
	node.Name = t.fullName(d.label) + "."
	node.Tags = d.tags
	node.Online = new(d.isOnline())
	routes := d.enabledRoutes()
	for _, name := range slices.Sorted(maps.Keys(t.services)) {
		if t.hostOf(name) == d {
			for _, address := range t.services[name].Addrs {
				routes = append(routes, netip.PrefixFrom(address, address.BitLen()))
			}
		}
	}
	node.AllowedIPs = slices.Concat(node.Addresses, routes)
	node.PrimaryRoutes = slices.DeleteFunc(routes, tsaddr.IsExitRoute)

	// On a real tailnet, too, a tagged node's login name is its MagicDNS name.
	login := d.user
	if len(d.tags) > 0 {
		login = t.fullName(d.label)
	}
	return tailcfg.UserProfile{ID: node.User, LoginName: login, DisplayName: login}
}

// capabilities lets every node get certificates, and every tagged node host any Tailscale Service.
func (t *tailnet) capabilities(d *device) tailcfg.NodeCapMap {
	capabilities := tailcfg.NodeCapMap{tailcfg.CapabilityHTTPS: nil}
	if len(d.tags) > 0 && len(t.services) > 0 {
		addresses := tailcfg.ServiceIPMappings{}
		for name, service := range t.services {
			addresses[tailcfg.ServiceName(name)] = service.Addrs
		}
		text, _ := json.Marshal(addresses)
		capabilities[tailcfg.NodeAttrServiceHost] = []tailcfg.RawMessage{tailcfg.RawMessage(text)}
	}
	return capabilities
}

func (t *tailnet) dnsConfig(d *device) *tailcfg.DNSConfig {
	// containerboot takes the first certificate domain for the node's own.
	config := &tailcfg.DNSConfig{Proxied: true, Domains: []string{t.domain}, CertDomains: []string{t.fullName(d.label)}}
	for _, name := range slices.Sorted(maps.Keys(t.services)) {
		if len(d.tags) > 0 {
			config.CertDomains = append(config.CertDomains, t.fullName(name))
		}
		for _, address := range t.services[name].Addrs {
			record := tailcfg.DNSRecord{Name: t.fullName(name) + ".", Value: address.String()}
			config.ExtraRecords = append(config.ExtraRecords, record)
		}
	}
	return config
}
