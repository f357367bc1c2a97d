package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

// patience is how long anything may take that should happen. Many Pods start at once, on two cores.
var patience = 60 * time.Second

// restricted is the chart's value that makes proxies unprivileged.
const restricted = "settings.TSK8S_UNPRIVILEGED=true"

// apiServerProxy selects the row of the built-in API server proxy, which is all that `tsk8s status` has in its namespace.
const apiServerProxy = "-n tailscale"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, try func() error) {
	t.Helper()
	must(t, lab.Await(what, patience, try))
}

// throughout fails if check fails at any time within the period.
func throughout(t *testing.T, period time.Duration, check func() error) {
	t.Helper()
	for until := time.Now().Add(period); time.Now().Before(until); time.Sleep(500 * time.Millisecond) {
		must(t, check())
	}
}

func same[T comparable](what string, found, wanted T) error {
	if found != wanted {
		return fmt.Errorf("%s is %v, not %v", what, found, wanted)
	}
	return nil
}

func contains(text, part string) error {
	if !strings.Contains(text, part) {
		return fmt.Errorf("%q is not in: %s", part, text)
	}
	return nil
}

func command(line string) *exec.Cmd {
	words := strings.Fields(line)
	return exec.Command(words[0], words[1:]...)
}

// run runs a command whose words hold no spaces, and returns what it prints.
func run(t testing.TB, line string) string {
	t.Helper()
	printed, err := lab.Run(command(line))
	must(t, err)
	return strings.TrimSpace(printed)
}

// field returns part of an object, or of all that a selector picks.
func field(object, path string) string {
	printed, _ := lab.Run(command("kubectl get -o jsonpath={" + path + "} " + object))
	return printed
}

func apply(t testing.TB, manifests string) {
	t.Helper()
	apply := command("kubectl apply -f -")
	apply.Stdin = strings.NewReader(manifests)
	_, err := lab.Run(apply)
	must(t, err)
}

// needsLab starts the lab, with the Service `app` in it. It skips the test in a cluster of the other address family.
func needsLab(t testing.TB, primaryFamily string) {
	if *family != primaryFamily {
		t.SkipNow()
	}
	must(t, startLab())
	run(t, "kubectl apply -f tests/e2e/testdata/app.yaml")
	t.Cleanup(func() { saveLogs(t) })
}

// skipOnHeadscale skips the rest of a test of something that Headscale lacks, once tsk8s has given the reason.
func skipOnHeadscale(t *testing.T, resource, state, reason string) {
	t.Helper()
	if cluster.Headscale != "" {
		becomes(t, resource, state, reason)
		t.Skip(status(resource))
	}
}

// install installs the chart with these values, and uninstalls it when the test ends.
func install(t testing.TB, values ...string) {
	t.Helper()
	must(t, helmInstall(values...))
	t.Cleanup(func() { uninstall(t) })
}

// uninstall follows the manual, and checks that nothing is left in the cluster or on the tailnet.
func uninstall(t testing.TB) {
	saveLogs(t)
	_, steps, _ := strings.Cut(run(t, "tsk8s cleanup --all --yes"), "admin console):")
	_, err := lab.Run(exec.Command("sh", "-ec", steps))
	must(t, err)
	run(t, "kubectl delete ingresses,services --field-selector metadata.name!=app,metadata.name!=kubernetes")
	eventually(t, "the namespace to be empty", func() error {
		return same("what is left", field("-n tailscale pods,statefulsets,services,secrets,roles", "..metadata.name"), "")
	})

	// The API server proxy would join again if its device were deleted while it ran.
	devices, err := tailnet.Devices()
	must(t, err)
	for name, device := range devices {
		if name == "tailscale-operator" {
			must(t, tailnet.Call("DELETE", "/device/"+device.NodeID, nil, nil))
		} else if name != alice.Name && name != bob.Name {
			t.Errorf("the device %s is left", name)
		}
	}
	if cluster.Headscale == "" {
		var list struct{ VipServices []struct{ Name string } }
		must(t, tailnet.Call("GET", "/tailnet/-/vip-services", nil, &list))
		must(t, same("the list of Tailscale Services", fmt.Sprint(list.VipServices), "[]"))
	}
}

// saveLogs keeps the Pods' logs and the resources' states of a test that has failed.
func saveLogs(t testing.TB) {
	folder := filepath.Join(cluster.Logs, t.Name())
	if !t.Failed() || os.Mkdir(folder, 0o755) != nil {
		return
	}
	const script = `cp -r /var/log/pods .; tsk8s status >status; kubectl get -A pods,events -o wide >objects`
	save := exec.Command("sh", "-c", script)
	save.Dir = folder
	_, err := lab.Run(save)
	t.Logf("logs are in %s %v", folder, err)
}

// parallel runs a subtest at the same time as the others that are started so.
func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// service is a Service for the app, with these annotations of tailscale.com/, each as `name: value`.
func service(name string, annotations ...string) string {
	for index := range annotations {
		annotations[index] = "tailscale.com/" + annotations[index]
	}
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: %s, annotations: {%s}},
 spec: {selector: {app: app}, ports: [{port: 80, targetPort: 8080}]}}
`, name, strings.Join(annotations, ", "))
}

// exposed is a Service that is on the tailnet under its own name.
func exposed(name string, annotations ...string) string {
	return service(name, append(annotations, `expose: "true"`, "hostname: "+name)...)
}

func custom(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: tailscale.com/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}\n", kind, name, spec)
}

// podOf selects the Pods of a resource's own proxies.
func podOf(resource string) string {
	return "-n tailscale pods -l tailscale.com/parent-resource=" + resource
}

func onTailnet(label string) string {
	return label + "." + tailnet.Domain
}

// seen is what the app reports of a request.
type seen struct {
	Name, Path, Caller string
	Header             http.Header
}

func decode(body []byte, err error) (seen, error) {
	var request seen
	if err != nil {
		return request, err
	}
	return request, json.Unmarshal(body, &request)
}

// answers checks that a request from alice reaches the app of this name.
func answers(address, name string) error {
	request, err := decode(alice.Get(address))
	if err != nil {
		return err
	}
	return same("who answered "+address, request.Name, name)
}

func reaches(t testing.TB, address string) {
	t.Helper()
	eventually(t, address, func() error { return answers(address, "app") })
}

// appAddress is where the node reaches the app's Pod.
var appAddress = sync.OnceValue(func() string { return field("service/app", ".spec.clusterIP") })

// answersInCluster checks that a request from a Pod reaches the app of this name.
func answersInCluster(address, name string) error {
	request, err := decode(lab.Get("http://" + appAddress() + "/fetch?url=" + url.QueryEscape(address)))
	if err != nil {
		return err
	}
	return same("who answered "+address, request.Name, name)
}

func device(t testing.TB, name string) lab.Device {
	t.Helper()
	var found lab.Device
	eventually(t, "the device "+name, func() error {
		devices, err := tailnet.Devices()
		found = devices[name]
		return errors.Join(err, same("whether it exists", found.NodeID != "", true))
	})
	return found
}

// status returns a resource's state and its detail, as `tsk8s status` has them.
func status(resource string) string {
	printed, err := lab.Run(command("tsk8s status -o json " + resource))
	var document struct {
		Resources []struct{ State, Detail string }
	}
	if err := errors.Join(err, json.Unmarshal([]byte(printed), &document)); err != nil || len(document.Resources) != 1 {
		return fmt.Sprintf("unknown: %v %s", err, printed)
	}
	return document.Resources[0].State + ": " + document.Resources[0].Detail
}

// becomes waits until a resource has this state, with each of the parts in its detail.
func becomes(t testing.TB, resource, state string, parts ...string) {
	t.Helper()
	eventually(t, resource+" to be "+state, func() error {
		found := status(resource)
		errs := []error{contains(found, state+": ")}
		for _, part := range parts {
			errs = append(errs, contains(found, part))
		}
		return errors.Join(errs...)
	})
}

// underTraffic does some work while making requests one after another, and fails if any is lost.
func underTraffic(t *testing.T, request func() error, work func()) {
	t.Helper()
	var count int
	var lost []error
	var requests sync.WaitGroup
	stop := make(chan struct{})
	requests.Go(func() {
		for ; ; count++ {
			select {
			case <-stop:
				return
			case <-time.After(20 * time.Millisecond):
			}
			if err := request(); err != nil {
				lost = append(lost, fmt.Errorf("%s: %w", time.Now().Format(time.TimeOnly), err))
			}
		}
	})
	func() {
		defer close(stop)
		work()
	}()
	requests.Wait()
	t.Logf("%d of %d requests were lost", len(lost), count)
	if len(lost) > 0 || count < 10 {
		t.Fatal(errors.Join(lost[:min(len(lost), 5)]...))
	}
}
