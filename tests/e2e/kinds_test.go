package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"tsk8s/e2e/lab"
)

func TestPrivileged(t *testing.T) {
	needsLab(t, "IPv4")
	install(t, "apiServerProxyConfig.allowImpersonation=true", "apiServerProxyConfig.mode=true")
	everyKindOfEitherPrivilege(t)
	parallel(t, "Egress", egressReachesAPeer)
	parallel(t, "EgressGroup", egressGroupLosesNoRequestToAReplacedReplica)
	parallel(t, "Fwegress", fwegressSpreadsOverEgressProxies)
}

func TestRestricted(t *testing.T) {
	needsLab(t, "IPv4")
	apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: tailscale, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	t.Cleanup(func() { run(t, "kubectl label namespace tailscale pod-security.kubernetes.io/enforce-") })
	install(t, restricted, "apiServerProxyConfig.allowImpersonation=true", "apiServerProxyConfig.mode=true")
	everyKindOfEitherPrivilege(t)
}

func everyKindOfEitherPrivilege(t *testing.T) {
	parallel(t, "Service", serviceAnswers)
	parallel(t, "Ingress", ingressHasACertificateAndTellsWhoCalls)
	parallel(t, "Connector", connectorRoutesOnceApproved)
	parallel(t, "IngressGroup", ingressGroupServesTailscaleServices)
	parallel(t, "APIServerGroup", apiServerGroupActsAsTheCaller)
	parallel(t, "APIServerProxy", builtInAPIServerProxyActsAsTheCaller)
	parallel(t, "Recorder", recorderJoinsAndKeepsItsDevice)
	parallel(t, "PeerRelay", peerRelayCarriesWhatCannotGoDirectly)
}

func serviceAnswers(t *testing.T) {
	apply(t, exposed("web"))
	reaches(t, "http://"+onTailnet("web"))
	becomes(t, "svc/web", "ready")

	// The lab proves nothing if a request can get there without the tailnet.
	direct := "http://" + field("pods -l app=app", ".items[0].status.podIP") + ":8080"
	if answers(direct, "app") == nil {
		t.Error("alice reaches a Pod directly")
	}

	account := field(podOf("web"), ".items[0].spec.serviceAccountName")
	may := func(verb, secret string) bool {
		_, err := lab.Run(command("kubectl auth can-i -n tailscale --as system:serviceaccount:tailscale:" + account + " " + verb + " " + secret))
		return err == nil
	}
	own := "secret/" + field(podOf("web"), ".items[0].metadata.name")
	if !may("get", own) || may("get", "secret/operator-oauth") || may("list", "secrets") || may("create", "secrets") {
		t.Errorf("the account %s must have its proxy's Secret, and no other", account)
	}
}

func ingress(name, annotations string) string {
	return fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %[1]s, annotations: {%[2]s}}, spec: {
 ingressClassName: tailscale, tls: [{hosts: [%[1]s]}], defaultBackend: {service: {name: app, port: {number: 80}}}}}
`, name, annotations)
}

// knowsTheCaller checks that a site's backend is told who calls, whatever the caller claims.
func knowsTheCaller(t *testing.T, site string) {
	t.Helper()
	reaches(t, site)
	for _, client := range []*lab.Client{alice, bob} {
		request, err := http.NewRequest("GET", site, nil)
		must(t, err)
		request.Header.Set("Tailscale-User-Login", "root@example.com")
		response, err := client.HTTP.Do(request)
		must(t, err)
		var found seen
		must(t, errors.Join(json.NewDecoder(response.Body).Decode(&found), response.Body.Close()))
		must(t, same("the caller", strings.Join(found.Header.Values("Tailscale-User-Login"), ","), client.Login))
	}
}

func ingressHasACertificateAndTellsWhoCalls(t *testing.T) {
	apply(t, ingress("docs", ""))
	skipOnHeadscale(t, "ing/docs", "degraded", "issues no certificates")
	knowsTheCaller(t, "https://"+onTailnet("docs"))
	becomes(t, "ing/docs", "ready")
	must(t, same("its status", field("ingress/docs", "..loadBalancer.ingress[0].hostname"), onTailnet("docs")))
}

func connectorRoutesOnceApproved(t *testing.T) {
	route := appAddress() + "/32"
	apply(t, custom("Connector", "lan", "{hostname: lan, subnetRouter: {advertiseRoutes: ["+route+"]}}"))
	becomes(t, "connector/lan", "degraded", "lacks approval for "+route)
	if answers("http://"+appAddress(), "app") == nil {
		t.Fatal("the route works before it is approved")
	}
	approval := map[string][]string{"routes": {route}}
	must(t, tailnet.Call("POST", "/device/"+device(t, "lan").NodeID+"/routes", approval, nil))
	reaches(t, "http://"+appAddress())
	becomes(t, "connector/lan", "ready")
}

func ingressGroupServesTailscaleServices(t *testing.T) {
	apply(t, custom("ProxyGroup", "inbound", "{type: ingress}")+
		ingress("shop", "tailscale.com/proxy-group: inbound")+exposed("till", "proxy-group: inbound"))
	skipOnHeadscale(t, "svc/till", "failed", "does not offer Tailscale Services")
	reaches(t, "http://"+onTailnet("till"))
	knowsTheCaller(t, "https://"+onTailnet("shop"))
	becomes(t, "ing/shop", "ready")
	becomes(t, "svc/till", "ready")

	// The second replica takes over, with the certificate that the first obtained.
	run(t, "kubectl delete -n tailscale pod inbound-0")
	reaches(t, "http://"+onTailnet("till"))
	reaches(t, "https://"+onTailnet("shop"))
}

// actsAsTheCaller checks that alice's kubectl runs as alice.
func actsAsTheCaller(t *testing.T, label string) {
	t.Helper()
	eventually(t, "the API server at "+label, func() error {
		whoami := alice.Command("kubectl", "--kubeconfig=/dev/null", "--server=https://"+onTailnet(label), "--token=none",
			"--request-timeout=5s", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
		user, err := lab.Run(whoami)
		return errors.Join(err, same("the user", user, alice.Login))
	})
}

func apiServerGroupActsAsTheCaller(t *testing.T) {
	apply(t, custom("ProxyGroup", "kube", "{type: kube-apiserver, replicas: 1, kubeAPIServer: {mode: auth}}"))
	skipOnHeadscale(t, "pg/kube", "failed", "does not offer Tailscale Services")
	becomes(t, "pg/kube", "ready")
	actsAsTheCaller(t, "kube")
}

func builtInAPIServerProxyActsAsTheCaller(t *testing.T) {
	skipOnHeadscale(t, apiServerProxy, "degraded", "issues no certificates")
	becomes(t, apiServerProxy, "ready")
	actsAsTheCaller(t, "tailscale-operator")
}

func recorderJoinsAndKeepsItsDevice(t *testing.T) {
	apply(t, custom("Recorder", "sessions", "{enableUI: true}"))
	request := func() error { return answers("http://"+onTailnet("sessions-0")+":8080", "recorder") }
	eventually(t, "the recorder", request)
	becomes(t, "recorder/sessions", "ready")
	joined := device(t, "sessions-0")
	eventually(t, "its status", func() error {
		return same("the address", field("recorder/sessions", ".status.devices[0].tailnetIPs[0]"), joined.Addresses[0].String())
	})

	run(t, "kubectl delete -n tailscale pod sessions-0")
	eventually(t, "the new Pod", request)
	must(t, same("the device", device(t, "sessions-0").NodeID, joined.NodeID))
}

func peerRelayCarriesWhatCannotGoDirectly(t *testing.T) {
	apply(t, custom("PeerRelay", "relay", "{replicas: 1}"))
	// The lab has no load balancers, but kube-proxy forwards whatever address a Service's status has.
	const address = "198.51.100.1"
	eventually(t, "the relay's Service", func() error {
		name := field("-n tailscale services -l tailscale.com/parent-resource=relay", ".items[?(@.spec.type==\"LoadBalancer\")].metadata.name")
		_, err := lab.Run(command("kubectl patch -n tailscale --subresource status --type merge service " + name +
			` -p {"status":{"loadBalancer":{"ingress":[{"ip":"` + address + `"}]}}}`))
		return err
	})
	becomes(t, "peerrelay/relay", "ready")

	// Clients would otherwise punch through to the relay's Pod, which would prove nothing about its Service.
	toPod := " PREROUTING -p udp -s 192.0.2.0/24 -d " + field("-n tailscale pod/peerrelay-relay-0", ".status.podIP") + " -j DROP"
	run(t, "iptables --table raw --insert"+toPod)
	defer run(t, "iptables --table raw --delete"+toPod)

	// This drops UDP between any two clients. It is on the node, since tailscaled opens its own machine's firewall.
	const rule = " FORWARD -p udp -s 192.0.2.0/24 -d 192.0.2.0/24 -j DROP"
	run(t, "iptables --insert"+rule)
	defer run(t, "iptables --delete"+rule)
	eventually(t, "a path through the relay", func() error {
		printed, _ := alice.Tailscale("ping", "-c=2", "--timeout=2s", bob.Name)
		return contains(printed, "via peer-relay("+address)
	})
	must(t, answers("http://"+onTailnet(bob.Name)+":8080", bob.Name))
}

// egress is a Service through which Pods reach a peer's app.
func egress(name, annotations string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: %s, annotations: {%s}},
 spec: {type: ExternalName, externalName: unused, ports: [{name: http, port: 8080}]}}
`, name, annotations)
}

func egressReachesAPeer(t *testing.T) {
	apply(t, egress("to-bob", "tailscale.com/tailnet-fqdn: "+onTailnet(bob.Name))+custom("DNSConfig", "names", "{nameserver: {}}"))
	eventually(t, "bob, by the Service's name", func() error { return answersInCluster("http://to-bob:8080", bob.Name) })
	becomes(t, "svc/to-bob", "ready")

	skipOnHeadscale(t, "dnsconfig/names", "degraded", "answers only for ts.net")
	becomes(t, "dnsconfig/names", "ready")
	lab.TailnetNameserver.Store(new(field("dnsconfig/names", ".status.nameserver.ip") + ":53"))
	defer lab.TailnetNameserver.Store(nil)
	eventually(t, "bob, by his tailnet name", func() error {
		return answersInCluster("http://"+onTailnet(bob.Name)+":8080", bob.Name)
	})
}

// startEgressGroup returns once Pods reach alice through both replicas of the group `outbound`.
func startEgressGroup(t *testing.T) {
	target := device(t, alice.Name).Addresses[0].String()
	apply(t, custom("ProxyGroup", "outbound", "{type: egress}")+
		egress("to-alice", "tailscale.com/proxy-group: outbound, tailscale.com/tailnet-ip: "+target))
	eventually(t, "both replicas", bothReplicasRoute)
	eventually(t, "alice", requestThroughEgressGroup)
}

func requestThroughEgressGroup() error {
	return answersInCluster("http://to-alice:8080", alice.Name)
}

func bothReplicasRoute() error {
	const slices = "-n tailscale endpointslices -l tailscale.com/parent-resource=to-alice"
	// Each replica is an endpoint in both address families.
	return same("the endpoints' readiness", field(slices, "..endpoints[*].conditions.ready"), "true true true true")
}

func egressGroupLosesNoRequestToAReplacedReplica(t *testing.T) {
	startEgressGroup(t)
	becomes(t, "svc/to-alice", "ready")
	underTraffic(t, requestThroughEgressGroup, func() {
		run(t, "kubectl delete -n tailscale pod outbound-1")
		eventually(t, "the new replica", bothReplicasRoute)
		becomes(t, "pg/outbound", "ready")
	})
}

func fwegressSpreadsOverEgressProxies(t *testing.T) {
	clients := []*lab.Client{alice, bob}
	var endpoints []string
	for _, client := range clients {
		name := "fw-" + client.Name
		apply(t, egress(name, "tailscale.com/tailnet-ip: "+device(t, client.Name).Addresses[0].String()))
	}
	for _, client := range clients {
		becomes(t, "svc/fw-"+client.Name, "ready")
		endpoints = append(endpoints, `{"addresses":["`+field(podOf("fw-"+client.Name), ".items[0].status.podIP")+`"]}`)
	}
	run(t, "kubectl apply -f examples/fwegress")
	defer run(t, "kubectl delete -f examples/fwegress")
	_, err := lab.Run(exec.Command("kubectl", "patch", "-n", "tailscale", "endpointslice/fwegress-warehouse",
		"--type=merge", "-p", `{"endpoints":[`+strings.Join(endpoints, ",")+`]}`))
	must(t, err)
	eventually(t, "the forwarder", func() error {
		return same("Ready", field("-n tailscale pod/fwegress-0", `.status.conditions[?(@.type=="Ready")].status`), "True")
	})

	// The proxies lead to different peers, which shows that requests take turns.
	forwarder := "http://" + field("-n tailscale pod/fwegress-0", ".status.podIP") + ":8080"
	for _, client := range clients {
		eventually(t, client.Name, func() error { return answersInCluster(forwarder, client.Name) })
	}
}
