package main

import (
	"log"
	"net/http"
	"slices"
	"strings"

	"github.com/miekg/dns"
	"tailscale.com/tailcfg"
)

// setChallenge stores a node's answer to an ACME DNS-01 challenge, if the node may have a certificate for that name.
func (s *nodeServer) setChallenge(w http.ResponseWriter, r *http.Request) {
	var request tailcfg.SetDNSRequest
	if !decode(w, r, &request) {
		return
	}
	t := s.tailnet
	t.view(func() {
		d := t.deviceWithKey(request.NodeKey)
		if d == nil || !slices.Contains(t.dnsConfig(d).CertDomains, strings.TrimPrefix(request.Name, "_acme-challenge.")) {
			refuse(w, http.StatusForbidden, "this node may not have a certificate for that name")
			return
		}
		t.challenges[dns.Fqdn(request.Name)] = append(t.challenges[dns.Fqdn(request.Name)], request.Value)
		reply(w, http.StatusOK, tailcfg.SetDNSResponse{})
	})
}

// serveChallenges answers the ACME server's DNS queries, in the background.
func serveChallenges(t *tailnet, address string) {
	answer := func(w dns.ResponseWriter, query *dns.Msg) {
		response := new(dns.Msg).SetReply(query)
		t.view(func() {
			for _, question := range query.Question {
				header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeTXT, Class: dns.ClassINET}
				for _, value := range t.challenges[question.Name] {
					if question.Qtype == dns.TypeTXT {
						response.Answer = append(response.Answer, &dns.TXT{Hdr: header, Txt: []string{value}})
					}
				}
			}
		})
		if err := w.WriteMsg(response); err != nil {
			log.Printf("a DNS reply was not sent: %v", err)
		}
	}
	for _, network := range []string{"udp", "tcp"} {
		go func() { log.Fatal(dns.ListenAndServe(address, network, dns.HandlerFunc(answer))) }()
	}
}
