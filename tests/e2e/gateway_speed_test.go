package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

const (
	fewRoutes, manyRoutes = 20, 5000
	// The backend is an nginx on the node, which costs the two cores least.
	benchmarkBackend = lab.NodeAddress + ":8081"
)

var benchmarkPage = strings.Repeat("x", 1000)

// BenchmarkGateway puts the same load on a Gateway's Pod, and on nginx and Traefik in its network namespace and cgroups.
func BenchmarkGateway(b *testing.B) {
	needsLab(b, "IPv4")
	installWithGateways(b, "standard", []string{"default"})
	startBackend(b)
	const capability = "example.com/cap/speed"
	grant(b, alice.Login, "tag:k8s", capability)
	startGateway(b, "small", route("small", "guarded", "page", requires(capability)))
	hosts := addRoutes(b, "small", fewRoutes)

	small := directly(b, "small", "tsk8s", hosts)
	guarded := directly(b, "small", "tsk8s and tailscaled, guarded route", []string{"guarded.example.com"})
	guarded.processes = append(guarded.processes, tailscaledOf(b, "small"))
	bareNginx := startNginx(b, small, "nginx", "127.0.0.1:8082", "access_log off;")
	fullNginx := startNginx(b, small, "nginx-with-log-and-identity", "127.0.0.1:8084", logAndIdentity)
	race(b, "Without the tailnet", 21, small, bareNginx, fullNginx, startTraefik(b, small), guarded)
	raceServe(b, small.processes[0], hosts)
	timeNewRoutes(b, "small", fewRoutes)

	startGateway(b, "large", "")
	large := directly(b, "large", fmt.Sprint(manyRoutes, " routes"), addRoutes(b, "large", manyRoutes))
	small.name = fmt.Sprint(fewRoutes, " routes")
	// This tells the cost of having many routes from that of using them all.
	mostlyIdle := directly(b, "large", large.name+", 20 of them used", hosts)
	// The difference is small beside the noise, so it takes more rounds.
	race(b, "By the number of routes", 51, small, large, mostlyIdle)
	timeNewRoutes(b, "large", manyRoutes)
	fmt.Printf("\nPeak memory: %.1f MiB with %s, %.1f MiB with %s\n",
		small.processes[0].peakMiB(), small.name, large.processes[0].peakMiB(), large.name)
	b.ReportMetric(0, "ns/op")
}

// nginx runs one worker with these directives for HTTP, after the words of a command such as nsenter.
func nginx(b *testing.B, name, directives string, prefix ...string) *exec.Cmd {
	config := lab.Path(name + ".conf")
	text := "daemon off; master_process off; pid " + name + ".pid; events {} http { keepalive_requests 100000000; "
	for _, kind := range strings.Fields("client_body proxy fastcgi uwsgi scgi") {
		text += kind + "_temp_path " + name + "; "
	}
	must(b, os.WriteFile(config, []byte(text+directives+"}"), 0o644))
	words := append(prefix, "nginx", "-e", "stderr", "-p", lab.Folder, "-c", config)
	program := exec.Command(words[0], words[1:]...)
	must(b, cluster.Background(name, program))
	return program
}

func startBackend(b *testing.B) {
	nginx(b, "backend", "access_log off; server { listen "+benchmarkBackend+"; return 200 "+benchmarkPage+"; }")
	apply(b, `
{apiVersion: v1, kind: Service, metadata: {name: page}, spec: {ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: page, labels: {kubernetes.io/service-name: page}},
 addressType: IPv4, ports: [{name: "", port: 8081}], endpoints: [{addresses: [`+lab.NodeAddress+`]}]}`)
}

func hostNumber(number int) string {
	return fmt.Sprintf("app%d.example.com", number)
}

func createRoute(gateway string, number int) error {
	type object = map[string]any
	rule := object{
		"matches":     []object{{"path": object{"value": "/api"}}},
		"backendRefs": []object{{"name": "page", "port": 80}},
	}
	return lab.Create(httpRoutes, object{
		"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute",
		"metadata": object{"name": fmt.Sprintf("%s-%d", gateway, number)},
		"spec":     object{"parentRefs": []object{{"name": gateway}}, "hostnames": []string{hostNumber(number)}, "rules": []object{rule}},
	})
}

// addRoutes gives each of the hosts that it returns a route of its own, and waits until all have their status.
func addRoutes(b *testing.B, gateway string, count int) (hosts []string) {
	for number := range count {
		must(b, createRoute(gateway, number))
		hosts = append(hosts, hostNumber(number))
	}
	must(b, lab.Await("the routes' status", 10*time.Minute, func() error {
		time.Sleep(time.Duration(count) * time.Millisecond)
		all := field("httproutes", `range .items[*]}[{.status.parents[0].controllerName}]{end`)
		return same("the number of routes without one", strings.Count(all, "[]"), 0)
	}))
	return hosts
}

func dataPlaneOf(b *testing.B, gateway string) process {
	return processWith(b, "tsk8s gateway ts-"+gateway+"-")
}

func networkOf(p process) string {
	return string(p) + "/ns/net"
}

// tailscaledOf finds the tailscaled in a resource's Pod.
func tailscaledOf(b *testing.B, resource string) process {
	return processWith(b, "--state=kube:"+field(podOf(resource), ".items[0].metadata.name"))
}

// directly connects as tailscaled does: within the Pod, and with a PROXY header that names the caller.
func directly(b *testing.B, gateway, name string, hosts []string) *contender {
	dataPlane := dataPlaneOf(b, gateway)
	return &contender{name: name, processes: []process{dataPlane}, hosts: hosts, dial: within(b, dataPlane, "127.1.0.80:10000")}
}

func within(b *testing.B, pod process, address string) func() (net.Conn, error) {
	header := proxyHeader(device(b, alice.Name).Addresses[0])
	return func() (net.Conn, error) {
		connection, err := lab.DialIn(b.Context(), networkOf(pod), "tcp", address)
		if err == nil {
			_, err = io.WriteString(connection, header)
		}
		return connection, err
	}
}

// beside makes a contender of a program that was started in the Pod of another. It joins that one's cgroups, since a
// container's low share of the CPU has it interrupted more often.
func beside(b *testing.B, ours *contender, name, address string, program *exec.Cmd) *contender {
	running := process(fmt.Sprint("/proc/", program.Process.Pid))
	must(b, running.joinCgroupsOf(ours.processes[0]))
	return &contender{name: name, processes: []process{running}, hosts: ours.hosts, dial: within(b, ours.processes[0], address)}
}

// logAndIdentity has nginx write the same access log as a Gateway, though to no reader, and add the same headers.
const logAndIdentity = `log_format json escape=json '{"time":"$time_iso8601","address":"$proxy_protocol_addr",'
		'"user":"alice@example.com","node":"alice.example.ts.net","method":"$request_method","host":"$host","path":"$uri",'
		'"status":$status,"bytes":$body_bytes_sent,"ms":$request_time,"route":"$server_name","backend":"$upstream_addr"}';
	access_log /dev/null json buffer=32k;
	proxy_set_header Tailscale-User-Login alice@example.com; proxy_set_header Tailscale-User-Name alice@example.com;
	proxy_set_header Tailscale-Headers-Info https://tailscale.com/s/serve-headers;`

func startNginx(b *testing.B, ours *contender, name, address, directives string) *contender {
	directives += `upstream page { server ` + benchmarkBackend + `; keepalive 256; keepalive_requests 100000000; }
		proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header Host $http_host;
		proxy_set_header X-Forwarded-For $proxy_protocol_addr; proxy_set_header X-Forwarded-Host $http_host;
		proxy_set_header X-Forwarded-Proto $scheme;`
	for _, host := range ours.hosts {
		directives += "server { listen " + address + " proxy_protocol; server_name " + host + "; location /api { proxy_pass http://page; } }"
	}
	program := nginx(b, name, directives, "nsenter", "--net="+networkOf(ours.processes[0]))
	return beside(b, ours, name, address, program)
}

func startTraefik(b *testing.B, ours *contender) *contender {
	routes := "http:\n  services: {page: {loadBalancer: {servers: [{url: 'http://" + benchmarkBackend + "'}]}}}\n  routers:\n"
	for number, host := range ours.hosts {
		routes += fmt.Sprintf("    r%d: {rule: 'Host(`%s`) && PathPrefix(`/api`)', service: page}\n", number, host)
	}
	must(b, os.WriteFile(lab.Path("traefik-routes.yaml"), []byte(routes), 0o644))
	program := command("nsenter --net=" + networkOf(ours.processes[0]) + ` traefik --global.checkNewVersion=false
		--entryPoints.web.address=127.0.0.1:8083 --entryPoints.web.proxyProtocol.trustedIPs=127.0.0.0/8
		--providers.file.filename=` + lab.Path("traefik-routes.yaml"))
	must(b, cluster.Background("traefik", program))
	return beside(b, ours, "Traefik", "127.0.0.1:8083", program)
}

// raceServe compares HTTPS from alice's computer: to the Gateway, and to an Ingress, whose Pod runs `tailscale serve`.
func raceServe(b *testing.B, dataPlane process, hosts []string) {
	apply(b, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: serve}, spec: {ingressClassName: tailscale,
		tls: [{hosts: [serve]}], defaultBackend: {service: {name: page, port: {number: 80}}}}}`)
	becomes(b, "ingress/serve", "ready")
	dial := func(address, name string, config *tls.Config) func() (net.Conn, error) {
		config = &tls.Config{ServerName: name, RootCAs: config.RootCAs}
		return func() (net.Conn, error) {
			plain, err := alice.Dial(b.Context(), "tcp", address+":443")
			if err != nil {
				return nil, err
			}
			connection := tls.Client(plain, config)
			return connection, connection.HandshakeContext(b.Context())
		}
	}
	trustOf := func(client *http.Client) *tls.Config { return client.Transport.(*http.Transport).TLSClientConfig }
	toGateway := dial(addressOf("small"), hosts[0], trustOf(&newBrowser(alice, "").Client))
	pod, name := []process{dataPlane, tailscaledOf(b, "small")}, onTailnet("serve")
	race(b, "Through the tailnet", 11,
		&contender{name: "tsk8s and tailscaled", processes: pod, hosts: hosts, dial: toGateway},
		&contender{name: "tsk8s and tailscaled, guarded route", processes: pod, hosts: []string{"guarded.example.com"}, dial: toGateway},
		&contender{name: "tailscale serve", processes: []process{tailscaledOf(b, "serve")}, hosts: []string{name}, dial: dial(name, name, trustOf(alice.HTTP))},
	)
}

// timeNewRoutes measures from the request that creates a route until alice has had its first page.
func timeNewRoutes(b *testing.B, gateway string, existing int) {
	var times []time.Duration
	browser := newBrowser(alice, addressOf(gateway))
	browser.eventuallyGets(b, 404, "http://"+hostNumber(existing))
	answers := func(number int) bool {
		response, err := browser.Get("http://" + hostNumber(number) + "/api")
		must(b, err)
		_, err = io.Copy(io.Discard, response.Body)
		must(b, errors.Join(err, response.Body.Close()))
		return response.StatusCode == http.StatusOK
	}
	for number := existing; number < existing+21; number++ {
		time.Sleep(time.Second)
		answers(number)
		began := time.Now()
		must(b, createRoute(gateway, number))
		for !answers(number) {
			must(b, same("whether the route has answered in time", time.Since(began) < patience, true))
			time.Sleep(2 * time.Millisecond)
		}
		times = append(times, time.Since(began).Round(time.Millisecond))
	}
	fmt.Printf("\nA new route beside %d answers after %v (median of %d; at most %v)\n", existing, median(times), len(times), slices.Max(times))
}
