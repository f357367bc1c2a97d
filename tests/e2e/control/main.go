// Control is the control server of the end-to-end tests. Real tailscaled nodes join it, and Tailscale's admin API in
// front of it has real effects on them.
//
// Tailscale's package testcontrol registers the nodes and streams their network maps. This program decides who may
// register (nodes.go), edits each map to match what the admin API has stored (netmap.go), and relays packets.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

var (
	host        = flag.String("host", "", "the name at which nodes reach this server")
	address     = flag.String("address", "", "the IPv4 address of that name")
	domain      = flag.String("domain", "", "the tailnet's MagicDNS domain")
	certificate = flag.String("certificate", "", "a PEM file with the server's certificate and key")
	secret      = flag.String("client-secret", "", "the secret of the one OAuth client")
	acmeDNS     = flag.String("acme-dns", "", "where to answer an ACME server's DNS queries")
)

func main() {
	flag.Parse()
	relay := &tailcfg.DERPNode{Name: "1a", RegionID: 1, HostName: *host, IPv4: *address, IPv6: "none"}
	region := &tailcfg.DERPRegion{RegionID: 1, RegionCode: "lab", Nodes: []*tailcfg.DERPNode{relay}}
	inner := &testcontrol.Server{
		ExplicitBaseURL: "https://" + *host,
		DERPMap:         &tailcfg.DERPMap{Regions: map[int]*tailcfg.DERPRegion{1: region}},
		PeerRelayGrants: true,
		Logf:            logger.Discard,
	}
	// Setting the capabilities is testcontrol's only way to send every node a new map without changing a node.
	network := newTailnet(*domain, func() { inner.SetGlobalAppCaps(nil) })
	nodes := &nodeServer{inner: inner, tailnet: network, noiseKey: key.NewMachine()}

	mux := http.NewServeMux()
	mux.HandleFunc("/key", nodes.serveKey)
	mux.HandleFunc("/ts2021", nodes.serveNoise)
	mux.Handle("/derp", derpserver.Handler(derpserver.New(key.NewNode(), logger.Discard)))
	mux.HandleFunc("/derp/", derpserver.ProbeHandler)
	mux.Handle("/api/v2/", http.StripPrefix("/api/v2", adminAPI(network, *secret)))

	go func() {
		log.Fatal(stunserver.New(context.Background()).ListenAndServe(net.JoinHostPort(*address, "3478")))
	}()
	serveChallenges(network, *acmeDNS)
	// Both the Noise and the DERP connections begin as an HTTP/1.1 upgrade.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	server := http.Server{Addr: net.JoinHostPort(*address, "443"), Handler: mux, Protocols: &protocols}
	log.Fatal(server.ListenAndServeTLS(*certificate, *certificate))
}
