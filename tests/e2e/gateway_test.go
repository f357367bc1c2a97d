package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

func TestGateway(t *testing.T) {
	needsLab(t, "IPv4")
	installWithGateways(t, "standard", []string{"default"})
	run(t, "kubectl label namespace tailscale pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() { run(t, "kubectl label namespace tailscale pod-security.kubernetes.io/enforce-") })
	t.Run("BetweenRuns", gatewayFollowsEndpointsButNotRoutesByItself)
	t.Run("ShortConnections", aCallerCanUseItsPortAgainAtOnce)
	parallel(t, "Grants", usersReachOnlyTheRoutesThatTheyAreGranted)
	parallel(t, "Forgery", nobodyCanClaimAnotherIdentity)
	parallel(t, "Changes", noRequestFailsWhileRoutesEndpointsAndCertificatesChange)
	parallel(t, "Replicas", replicasShareATailscaleService)
	parallel(t, "APIServerAway", gatewayServesWithoutTheAPIServerAndDrains)
}

func TestGatewayOnIPv6(t *testing.T) {
	needsLab(t, "IPv6")
	installWithGateways(t, "standard", []string{"default"})
	startGateway(t, "six", route("six", "app", "app"))
	for _, address := range strings.Fields(field("gateway/six", ".status.addresses[*].value")) {
		b := newBrowser(alice, address)
		b.eventuallyGets(t, 200, "https://app.example.com")
		found, err := b.get("https://app.example.com")
		must(t, errors.Join(err, same("the user", found.Header.Get("Tailscale-User-Login"), alice.Login)))
	}
}

func usersReachOnlyTheRoutesThatTheyAreGranted(t *testing.T) {
	const wiki, admin = "example.com/cap/wiki", "example.com/cap/admin"
	routes := route("guarded", "open", "app") +
		route("guarded", "wiki", "app", requires(wiki)) + route("guarded", "admin", "app", requires(admin))
	startGateway(t, "guarded", routes)
	address := addressOf("guarded")
	ofAlice, ofBob := newBrowser(alice, address, withHTTP2), newBrowser(bob, address)
	ofAlice.eventuallyGets(t, 200, "https://open.example.com")
	ofBob.eventuallyGets(t, 200, "https://open.example.com")
	must(t, ofAlice.gets(403, "https://wiki.example.com"))

	revokeWiki, revokeAdmin := grant(t, alice.Login, "tag:k8s", wiki), grant(t, bob.Login, "tag:k8s", admin)
	ofAlice.eventuallyGets(t, 200, "https://wiki.example.com")
	ofBob.eventuallyGets(t, 200, "https://admin.example.com")
	must(t, errors.Join(ofAlice.gets(403, "https://admin.example.com"), ofBob.gets(403, "https://wiki.example.com")))
	found, err := ofAlice.get("https://wiki.example.com")
	must(t, errors.Join(err,
		same("the user", found.Header.Get("Tailscale-User-Login"), alice.Login),
		same("the grants", found.Header.Get("Tailscale-App-Capabilities"), `{"`+wiki+`":[{"for":"alice@example.com"}]}`)))

	// Once the Gateway's tailscaled has the new policy, no further request passes on the connections that are open.
	opened := ofAlice.connections + ofBob.connections
	revokeWiki()
	revokeAdmin()
	whois := "kubectl exec -n tailscale -c tailscale " + field(podOf("guarded"), ".items[0].metadata.name") +
		" -- tailscale whois --json " + device(t, bob.Name).Addresses[0].String()
	eventually(t, "the new policy", func() error {
		_, _ = ofBob.get("https://admin.example.com")
		return same("whether bob has the grant", strings.Contains(run(t, whois), admin), false)
	})
	must(t, errors.Join(ofAlice.gets(403, "https://wiki.example.com"), ofBob.gets(403, "https://admin.example.com")))
	must(t, same("the number of connections", ofAlice.connections+ofBob.connections, opened))

	must(t, contains(metricsOf("guarded"), `tsk8s_gateway_requests_total{route="HTTPRoute/default/guarded-wiki",status="4xx"}`))
	eventually(t, "the access log", func() error {
		log := run(t, "kubectl logs -n tailscale -c gateway --tail=-1 -l tailscale.com/parent-resource=guarded")
		return contains(log, `"user":"bob@example.com","node":"`+onTailnet("bob")+`","method":"GET","host":"wiki.example.com","path":"/","status":403`)
	})
}

// proxyHeader claims, in version 2 of the PROXY protocol, that a connection comes from an IPv4 address.
func proxyHeader(source netip.Addr) string {
	return "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0c" + string(source.AsSlice()) + "\x7f\x00\x00\x01\x30\x39\x00\x50"
}

// statusAfter sends some bytes and then a request. It returns 0 if there is no response.
func statusAfter(connection net.Conn, first, host string) int {
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = io.WriteString(connection, first+"GET / HTTP/1.1\r\nHost: "+host+"\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return 0
	}
	return response.StatusCode
}

func nobodyCanClaimAnotherIdentity(t *testing.T) {
	const vault = "example.com/cap/vault"
	startGateway(t, "forged", route("forged", "open", "app")+route("forged", "vault", "app", requires(vault)))
	address, alicesAddress := addressOf("forged"), device(t, alice.Name).Addresses[0]
	grant(t, alice.Login, "tag:k8s", vault)
	newBrowser(alice, address).eventuallyGets(t, 200, "http://vault.example.com")
	robot, err := cluster.JoinTagged("robot", "tag:k8s")
	must(t, err)
	defer func() { must(t, tailnet.Call("DELETE", "/device/"+device(t, robot.Name).NodeID, nil, nil)) }()

	forged := []string{
		"Tailscale-User-Login: " + alice.Login, "Tailscale_User_Login: " + alice.Login, "tailscale-user-name: alice",
		`Tailscale-App-Capabilities: {"` + vault + `": [{}]}`, "X-Forwarded-For: " + alicesAddress.String(),
		"X-Real-Ip: " + alicesAddress.String(), "Forwarded: for=" + alicesAddress.String(),
	}
	for _, computer := range []*lab.Client{bob, robot} {
		for _, b := range []*browser{newBrowser(computer, address), newBrowser(computer, address, withHTTP2)} {
			b.eventuallyGets(t, 200, "https://open.example.com")
			found, err := b.get("https://open.example.com", forged...)
			must(t, errors.Join(err, b.gets(403, "https://vault.example.com", forged...),
				same("the user", strings.Join(found.Header.Values("Tailscale-User-Login"), ","), computer.Login),
				same("the caller", found.Header.Get("X-Forwarded-For"), device(t, computer.Name).Addresses[0].String())))
			for _, claim := range []string{"alice", vault, `"` + alicesAddress.String() + `"`, "for="} {
				must(t, same("whether "+claim+" is in "+found.body, strings.Contains(found.body, claim), false))
			}
		}
	}

	// Only tailscaled reaches the port that believes a PROXY header: neither a peer does, nor the cluster.
	podAddress, claim := field(podOf("forged"), "..status.podIP"), proxyHeader(alicesAddress)
	for _, attempt := range []struct {
		dial    func(context.Context, string, string) (net.Conn, error)
		address string
		status  int
	}{
		{bob.Dial, address + ":80", 400},
		{bob.Dial, address + ":10000", 0},
		{bob.Dial, address + ":9003", 0},
		{new(net.Dialer).DialContext, podAddress + ":10000", 0},
		{new(net.Dialer).DialContext, podAddress + ":80", 0},
	} {
		limit, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		status := 0
		if connection, err := attempt.dial(limit, "tcp", attempt.address); err == nil {
			status = statusAfter(connection, claim, "vault.example.com")
		}
		cancel()
		must(t, same("the status at "+attempt.address, status, attempt.status))
	}

	// The Pod reads its own certificate, and no other Secret. The operator reads none outside the listed namespaces.
	own := field(podOf("forged"), "..spec.serviceAccountName")
	for question, answer := range map[string]string{
		own + " list -n tailscale secrets/" + own + "-tls": "yes", own + " list -n tailscale secrets": "no",
		own + " get -n default secrets/forged": "no", own + " get -n tailscale secrets/operator-oauth": "no",
		"operator list -n default secrets": "yes", "operator list -n kube-system secrets": "no",
	} {
		printed, _ := lab.Run(command("kubectl auth can-i --as=system:serviceaccount:tailscale:" + question))
		must(t, same(question, strings.TrimSpace(printed), answer))
	}
}

func noRequestFailsWhileRoutesEndpointsAndCertificatesChange(t *testing.T) {
	apply(t, backend("blue")+backend("green"))
	startGateway(t, "changing", bulkyRoutes("changing")+route("changing", "shop", "blue"))
	run(t, "kubectl rollout status deployment blue green")
	address, pod := addressOf("changing"), podID("changing")
	kept, fresh := newBrowser(alice, address, withHTTP2), newBrowser(alice, address, withoutReuse)
	const shop = "https://shop.example.com"
	kept.eventuallyGets(t, 200, shop)
	shows := func(what string, part func(page) string, wanted string) {
		eventually(t, what, func() error {
			found, err := fresh.get(shop)
			return errors.Join(err, same(what, part(found), wanted))
		})
	}
	underTraffic(t, func() error { return errors.Join(kept.gets(200, shop), fresh.gets(200, shop)) }, func() {
		for index := range 5 {
			apply(t, route("changing", fmt.Sprint("more", index), "blue"))
			fresh.eventuallyGets(t, 200, fmt.Sprintf("https://more%d.example.com", index))
		}
		run(t, "kubectl delete httproute changing-bulky0 changing-more0")
		fresh.eventuallyGets(t, 404, "https://more0.example.com")
		fresh.eventuallyGets(t, 404, "https://bulky0.example.com")
		apply(t, route("changing", "shop", "green"))
		shows("the backend", func(p page) string { return p.Name }, "green")
		old := field("pods -l app=green", ".items[0].metadata.name")
		run(t, "kubectl rollout restart deployment green")
		run(t, "kubectl wait --for=delete --timeout=2m pod/"+old)
		shows("the certificate", func(p page) string { return p.certificate }, newCertificate(t, "changing"))
	})
	must(t, contains(run(t, "kubectl get configmaps -n tailscale -l tailscale.com/parent-resource=changing"), "-routes-2"))
	must(t, errors.Join(same("the Pod", podID("changing"), pod), same("the number of connections", kept.connections, 1)))
}

// A caller that opens a connection for each request soon comes back to a port that it has used.
func aCallerCanUseItsPortAgainAtOnce(t *testing.T) {
	startGateway(t, "short", route("short", "app", "app"))
	address := addressOf("short")
	newBrowser(alice, address).eventuallyGets(t, 200, "http://app.example.com")
	ask := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		connection, err := alice.DialFromPort(ctx, 20000, address+":80")
		if err != nil {
			return err
		}
		defer connection.Close()
		_, _ = io.WriteString(connection, "GET / HTTP/1.1\r\nHost: app.example.com\r\nConnection: close\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		// A Gateway that does not wait for its caller would close in this time.
		time.Sleep(50 * time.Millisecond)
		return errors.Join(err, same("the status", response.StatusCode, http.StatusOK))
	}
	for range 3 {
		must(t, ask())
		time.Sleep(2 * time.Second)
	}
}

func replicasShareATailscaleService(t *testing.T) {
	const shared = "example.com/cap/shared"
	routes := route("pair", "open", "app") + route("pair", "staff", "app", requires(shared))
	newCertificate(t, "pair")
	apply(t, gateway("pair", `tsk8s/replicas: "2"`)+routes)
	skipOnHeadscale(t, "gateway/pair", "failed", "does not offer Tailscale Services")
	becomes(t, "gateway/pair", "ready")
	var service struct{ Addrs []string }
	must(t, tailnet.Call("GET", "/tailnet/-/vip-services/svc:pair", nil, &service))
	must(t, same("the address", addressOf("pair"), service.Addrs[0]))

	// What counts is a grant at the Service, and not one at the Pods that host it.
	ofAlice, ofBob := newBrowser(alice, service.Addrs[0]), newBrowser(bob, service.Addrs[0])
	grant(t, bob.Login, "tag:k8s", shared)
	grant(t, alice.Login, "svc:pair", shared)
	ofAlice.eventuallyGets(t, 200, "https://staff.example.com")
	ofBob.eventuallyGets(t, 403, "https://staff.example.com")

	// The lab's control server moves the traffic back to a replica that returns, which is no part of a drain.
	for _, pod := range strings.Fields(field(podOf("pair"), ".items[*].metadata.name")) {
		b := newBrowser(alice, service.Addrs[0])
		b.eventuallyGets(t, 200, "https://staff.example.com")
		request := func() error { return b.gets(200, "https://open.example.com/?wait=100ms") }
		underTraffic(t, request, func() { run(t, "kubectl delete -n tailscale pod/"+pod) })
		eventually(t, pod, func() error {
			return same("its readiness", field("-n tailscale pod/"+pod, ".status.containerStatuses[*].ready"), "true true")
		})
	}

	// The one device takes over the Service's name.
	apply(t, gateway("pair"))
	eventually(t, "the Gateway to be a device", func() error {
		devices, err := tailnet.Devices()
		return errors.Join(err, contains(fmt.Sprint(devices["pair"].Addresses), "["+addressOf("pair")+" "))
	})
	becomes(t, "gateway/pair", "ready")
	newBrowser(alice, addressOf("pair")).eventuallyGets(t, 200, "https://open.example.com")
}

func gatewayServesWithoutTheAPIServerAndDrains(t *testing.T) {
	startGateway(t, "alone", bulkyRoutes("alone")+route("alone", "old", "app"))
	b := newBrowser(alice, addressOf("alone"), withoutReuse)
	b.eventuallyGets(t, 200, "https://old.example.com")

	rule := "ip saddr " + field(podOf("alone"), "..status.podIP") + " tcp dport 6443 reject with tcp reset"
	_, err := lab.Run(exec.Command("nft", "table ip away { chain input { type filter hook input priority 0; "+rule+"; }; }"))
	must(t, err)
	apply(t, route("alone", "new", "app"))
	eventually(t, "the Pod to notice", func() error { return contains(metricsOf("alone"), "tsk8s_gateway_config_stale 1") })
	throughout(t, 3*time.Second, func() error { return b.gets(200, "https://old.example.com") })
	run(t, "nft delete table ip away")
	apply(t, route("alone", "newer", "app"))
	b.eventuallyGets(t, 200, "https://newer.example.com")
	eventually(t, "the Pod to recover", func() error { return contains(metricsOf("alone"), "tsk8s_gateway_config_stale 0") })

	slow := make(chan error)
	go func() { slow <- b.gets(200, "https://old.example.com/?wait=8s") }()
	eventually(t, "the slow request", func() error { return contains(metricsOf("alone"), "tsk8s_gateway_connections 1") })
	before := device(t, "alone").NodeID
	run(t, "kubectl delete "+podOf("alone"))
	must(t, <-slow)
	b.eventuallyGets(t, 200, "https://old.example.com")
	must(t, same("the device", device(t, "alone").NodeID, before))
}

// This is how a Gateway lives between two runs of a CronJob.
func gatewayFollowsEndpointsButNotRoutesByItself(t *testing.T) {
	apply(t, backend("moving"))
	startGateway(t, "between", route("between", "known", "moving"))
	b := newBrowser(alice, addressOf("between"))
	b.eventuallyGets(t, 200, "https://known.example.com")
	run(t, "kubectl scale -n tailscale deployment/tsk8s --replicas=0")
	defer run(t, "kubectl scale -n tailscale deployment/tsk8s --replicas=1")
	run(t, "kubectl wait -n tailscale --for=delete pods -l app.kubernetes.io/name=tsk8s")

	apply(t, route("between", "unreviewed", "moving"))
	run(t, "kubectl delete pods -l app=moving")
	b.eventuallyGets(t, 200, "https://known.example.com")
	printed, err := lab.Run(command("tsk8s reconcile --fail-on open"))
	must(t, errors.Join(same("whether the gate held", err != nil, true), contains(printed, "unreviewed.example.com")))
	must(t, b.gets(404, "https://unreviewed.example.com"))
	run(t, "tsk8s reconcile")
	b.eventuallyGets(t, 200, "https://unreviewed.example.com")
}
