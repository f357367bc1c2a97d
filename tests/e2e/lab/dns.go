package lab

import (
	"log"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/miekg/dns"
)

// TailnetNameserver is where the cluster's DNS forwards the tailnet's names, as a user would set up CoreDNS to do for a
// DNSConfig. It holds a host and port.
var TailnetNameserver atomic.Pointer[string]

// serveDNS stands in for CoreDNS. It knows the lab's own hosts, and Services of all three sorts.
func (l *Lab) serveDNS() error {
	connection, err := net.ListenPacket("udp", NodeAddress+":53")
	if err != nil {
		return err
	}
	go func() { log.Fatal(dns.ActivateAndServe(nil, connection, dns.HandlerFunc(l.answer))) }()
	return nil
}

func (l *Lab) answer(w dns.ResponseWriter, query *dns.Msg) {
	question := query.Question[0]
	response := new(dns.Msg).SetReply(query)
	response.RecursionAvailable = true
	if nameserver := TailnetNameserver.Load(); nameserver != nil && dns.IsSubDomain(l.Tailnet.Domain+".", question.Name) {
		if forwarded, err := dns.Exchange(query, *nameserver); err == nil {
			response = forwarded
		}
	} else {
		addresses := resolve(strings.ToLower(strings.TrimSuffix(question.Name, ".")))
		if len(addresses) == 0 {
			response.Rcode = dns.RcodeNameError
		}
		header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET}
		for _, address := range addresses {
			if address.Is4() && question.Qtype == dns.TypeA {
				response.Answer = append(response.Answer, &dns.A{Hdr: header, A: address.AsSlice()})
			} else if address.Is6() && question.Qtype == dns.TypeAAAA {
				response.Answer = append(response.Answer, &dns.AAAA{Hdr: header, AAAA: address.AsSlice()})
			}
		}
	}
	if err := w.WriteMsg(response); err != nil {
		log.Printf("a DNS reply was not sent: %v", err)
	}
}

func resolve(host string) []netip.Addr {
	if host == ControlHost || host == acmeHost {
		return []netip.Addr{netip.MustParseAddr(NodeAddress)}
	}
	local, isService := strings.CutSuffix(host, ".svc.cluster.local")
	labels := strings.Split(local, ".")
	if !isService || len(labels) != 2 {
		return nil
	}
	name, namespace := labels[0], labels[1]
	var service struct {
		Spec struct {
			ExternalName, ClusterIP string
			ClusterIPs              []string
		}
	}
	if call("GET", apiServer+"/api/v1/namespaces/"+namespace+"/services/"+name, adminToken, nil, &service) != nil {
		return nil
	}
	texts := service.Spec.ClusterIPs
	if service.Spec.ExternalName != "" {
		return resolve(strings.TrimSuffix(service.Spec.ExternalName, "."))
	} else if service.Spec.ClusterIP == "None" {
		texts = readyEndpoints(namespace, name)
	}
	var addresses []netip.Addr
	for _, text := range texts {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses
}

func readyEndpoints(namespace, service string) []string {
	var list struct {
		Items []struct {
			Endpoints []struct {
				Addresses  []string
				Conditions struct{ Ready bool }
			}
		}
	}
	path := "/apis/discovery.k8s.io/v1/namespaces/" + namespace + "/endpointslices"
	if call("GET", apiServer+path+"?labelSelector=kubernetes.io/service-name="+service, adminToken, nil, &list) != nil {
		return nil
	}
	var addresses []string
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if endpoint.Conditions.Ready {
				addresses = append(addresses, endpoint.Addresses...)
			}
		}
	}
	return addresses
}
