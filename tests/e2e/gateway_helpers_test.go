package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

const httpRoutes = "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes"

// installWithGateways installs the Gateway API's CRDs of one channel, and then the chart with Gateways turned on.
func installWithGateways(t testing.TB, channel string, certificateNamespaces []string, values ...string) {
	t.Helper()
	for _, file := range strings.Fields(run(t, "find "+*gatewayCRDs+"/"+channel+" -name gateway.networking.k8s.io_*s.yaml")) {
		if !strings.Contains(file, "_vap_") {
			run(t, "kubectl apply --server-side -f "+file)
		}
	}
	run(t, "kubectl wait --for=condition=Established crd/gatewayclasses.gateway.networking.k8s.io")
	for _, name := range certificateNamespaces {
		apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	}
	listed := "gateway.certificateNamespaces={" + strings.Join(certificateNamespaces, ",") + "}"
	install(t, append(values, "gateway.enabled=true", listed)...)
	t.Cleanup(func() {
		saveLogs(t)
		run(t, "kubectl delete --wait=false gateways --all")
		run(t, "kubectl delete --raw "+httpRoutes)
	})
}

// gateway is a Gateway that is on the tailnet under its own name. It serves HTTP, and HTTPS with the Secret of that name.
func gateway(name string, annotations ...string) string {
	return fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: %[1]s, annotations: {%[2]s}},
 spec: {gatewayClassName: tsk8s, listeners: [
  {name: http, port: 80, protocol: HTTP},
  {name: https, port: 443, protocol: HTTPS, hostname: "*.example.com", tls: {certificateRefs: [{name: %[1]s}]}}]}}
`, name, strings.Join(append(annotations, "tailscale.com/hostname: "+name), ", "))
}

// route sends the requests for LABEL.example.com to a Service.
func route(gateway, label, service string, annotations ...string) string {
	return fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %[1]s-%[2]s, annotations: {%[4]s}},
 spec: {parentRefs: [{name: %[1]s}], hostnames: [%[2]s.example.com], rules: [{backendRefs: [{name: %[3]s, port: 80}]}]}}
`, gateway, label, service, strings.Join(annotations, ", "))
}

// bulkyRoutes need several ConfigMaps.
func bulkyRoutes(gateway string) (routes string) {
	var headers []string
	for number := range 16 {
		headers = append(headers, fmt.Sprintf("{name: x-%d, value: %s}", number, strings.Repeat("x", 4000)))
	}
	filters := "rules: [{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [" + strings.Join(headers, ", ") + "]}}], "
	for number := range 6 {
		routes += strings.Replace(route(gateway, fmt.Sprint("bulky", number), "app"), "rules: [{", filters, 1)
	}
	return routes
}

func requires(capability string) string {
	return "tsk8s/require-capability: " + capability
}

// backend is another copy of the app, with a Service. Like most, it goes on answering for a moment after it is told to stop.
func backend(name string) string {
	return strings.ReplaceAll(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: APP}, spec: {selector: {matchLabels: {app: APP}},
 template: {metadata: {labels: {app: APP}}, spec: {containers: [{name: app, image: app, env: [{name: NAME, value: APP}],
  readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}, lifecycle: {preStop: {sleep: {seconds: 3}}}}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: APP}, spec: {selector: {app: APP}, ports: [{port: 80, targetPort: 8080}]}}
`, "APP", name)
}

// authority signs the certificates for example.com.
var authority = sync.OnceValue(func() tls.Certificate {
	return issue(&x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
})

// issue makes a key and its certificate, which signs itself if there is no signer.
func issue(template *x509.Certificate, signer *tls.Certificate) tls.Certificate {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template.Subject.CommonName, template.NotAfter = rand.Text(), time.Now().Add(time.Hour)
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	leaf, _ := x509.ParseCertificate(der)
	return tls.Certificate{Leaf: leaf, PrivateKey: key}
}

// newCertificate puts one for *.example.com into a Secret, and returns its common name.
func newCertificate(t testing.TB, secret string) string {
	made := issue(&x509.Certificate{DNSNames: []string{"*.example.com"}}, new(authority()))
	key, err := x509.MarshalPKCS8PrivateKey(made.PrivateKey)
	must(t, err)
	apply(t, fmt.Sprintf(
		"{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}",
		secret,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made.Leaf.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return made.Leaf.Subject.CommonName
}

// startGateway applies a Gateway with a certificate and these routes, and waits until it is ready.
func startGateway(t testing.TB, name, routes string, annotations ...string) {
	t.Helper()
	newCertificate(t, name)
	apply(t, gateway(name, annotations...)+routes)
	becomes(t, "gateway/"+name, "ready")
}

// addressOf returns the address that ExternalDNS would publish for a Gateway.
func addressOf(gateway string) string {
	return field("gateway/"+gateway, ".status.addresses[0].value")
}

// A browser is on a computer whose DNS has one address for every name.
type browser struct {
	http.Client
	mu          sync.Mutex
	connections int
}

func newBrowser(computer *lab.Client, address string, change ...func(*http.Transport)) *browser {
	b, roots := &browser{}, x509.NewCertPool()
	roots.AddCert(authority().Leaf)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	transport.DialContext = func(ctx context.Context, network, wanted string) (net.Conn, error) {
		b.mu.Lock()
		b.connections++
		b.mu.Unlock()
		_, port, _ := net.SplitHostPort(wanted)
		return computer.Dial(ctx, network, net.JoinHostPort(address, port))
	}
	for _, apply := range change {
		apply(transport)
	}
	b.Transport, b.Timeout = transport, 15*time.Second
	return b
}

func withHTTP2(transport *http.Transport)    { transport.ForceAttemptHTTP2 = true }
func withoutReuse(transport *http.Transport) { transport.DisableKeepAlives = true }

// A page is the answer to one request. `seen` is filled in if the app answered.
type page struct {
	seen
	status            int
	body, certificate string
}

// get takes each header as `Name: value`.
func (b *browser) get(address string, headers ...string) (page, error) {
	request, err := http.NewRequest("GET", address, nil)
	if err != nil {
		return page{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header[name] = []string{value}
	}
	response, err := b.Do(request)
	if err != nil {
		return page{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	found := page{status: response.StatusCode, body: string(body)}
	if response.TLS != nil {
		found.certificate = response.TLS.PeerCertificates[0].Subject.CommonName
	}
	if err == nil && found.status == http.StatusOK {
		err = json.Unmarshal(body, &found.seen)
	}
	return found, err
}

// gets checks the status of a page.
func (b *browser) gets(status int, address string, headers ...string) error {
	found, err := b.get(address, headers...)
	if err != nil {
		return err
	}
	return same("the status of "+address+" with "+found.body, found.status, status)
}

func (b *browser) eventuallyGets(t testing.TB, status int, address string) {
	t.Helper()
	eventually(t, address, func() error { return b.gets(status, address) })
}

// policy holds the grants of all tests that run at the same time.
var policy = struct {
	sync.Mutex
	grants map[string]any
}{grants: map[string]any{}}

// grant gives a user or a tag an app capability at a tag or a Tailscale Service, until it is revoked.
func grant(t testing.TB, source, destination, capability string) (revoke func()) {
	id := rand.Text()
	edit := func(change func()) {
		policy.Lock()
		defer policy.Unlock()
		change()
		must(t, cluster.SetGrants(slices.Collect(maps.Values(policy.grants))))
	}
	app := map[string]any{capability: []any{map[string]string{"for": source}}}
	edit(func() {
		policy.grants[id] = map[string]any{"src": []string{source}, "dst": []string{destination}, "app": app}
	})
	return func() { edit(func() { delete(policy.grants, id) }) }
}

// metricsOf returns what a Gateway's one Pod tells Prometheus.
func metricsOf(gateway string) string {
	text, _ := lab.Get("http://" + net.JoinHostPort(field(podOf(gateway), "..status.podIP"), "9003") + "/metrics")
	return string(text)
}
