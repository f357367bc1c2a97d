package main

import (
	"net/http"
	"net/netip"
	"slices"

	"tailscale.com/tailcfg"
)

// A grant is an entry of the policy's `grants`. Only its app capabilities count: all traffic is allowed anyway.
type grant struct {
	// Src holds login names and tags, and Dst holds tags and Tailscale Services.
	Src, Dst []string
	App      tailcfg.PeerCapMap
}

func (t *tailnet) setPolicy(w http.ResponseWriter, r *http.Request) {
	var policy struct{ Grants []grant }
	if decode(w, r, &policy) {
		t.grants = policy.Grants
		reply(w, http.StatusOK, policy)
	}
}

// addressesOf returns the addresses that any of the names stands for.
func (t *tailnet) addressesOf(names []string) []netip.Prefix {
	var addresses []netip.Prefix
	for _, name := range names {
		for _, d := range t.devices {
			if slices.Contains(d.tags, name) || (len(d.tags) == 0 && d.user == name) {
				addresses = append(addresses, d.addresses...)
			}
		}
		if service := t.services[name]; service != nil {
			for _, address := range service.Addrs {
				addresses = append(addresses, netip.PrefixFrom(address, address.BitLen()))
			}
		}
	}
	return addresses
}

// grantRules are the grants as a node's packet filter carries them.
func (t *tailnet) grantRules() []tailcfg.FilterRule {
	var rules []tailcfg.FilterRule
	for _, g := range t.grants {
		rule := tailcfg.FilterRule{CapGrant: []tailcfg.CapGrant{{Dsts: t.addressesOf(g.Dst), CapMap: g.App}}}
		for _, source := range t.addressesOf(g.Src) {
			rule.SrcIPs = append(rule.SrcIPs, source.String())
		}
		rules = append(rules, rule)
	}
	return rules
}
