package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

// installOfficial installs the official operator. When the test ends, it switches to tsk8s and uninstalls that.
func installOfficial(t testing.TB) {
	t.Helper()
	// The published chart has its CRDs among its templates.
	chart := t.TempDir()
	must(t, os.CopyFS(chart, os.DirFS(filepath.Join(*officialFiles, "chart"))))
	must(t, os.CopyFS(filepath.Join(chart, "templates"), os.DirFS(filepath.Join(*officialFiles, "crds"))))
	must(t, installChart("tailscale-operator", chart, "operatorConfig.image.tag="+lab.ProxyTag, "proxyConfig.image.tag="+lab.ProxyTag))
	t.Cleanup(func() {
		saveLogs(t)
		switchToTsk8s(t)
		uninstall(t)
	})
	device(t, "tailscale-operator")
}

// switchToTsk8s returns once only tsk8s runs.
func switchToTsk8s(t testing.TB) {
	t.Helper()
	run(t, "helm upgrade tailscale-operator charts/tsk8s -n tailscale --reset-then-reuse-values --set image.repository=tsk8s")
	eventually(t, "the official operator to end", func() error {
		return same("its Pod", field("-n tailscale pods -l app=operator", "..metadata.name"), "")
	})
}

func TestSwitchingOver(t *testing.T) {
	needsLab(t, "IPv4")
	installOfficial(t)
	apply(t, exposed("kept"))
	sites := []string{"http://" + onTailnet("kept")}
	if cluster.Headscale == "" {
		apply(t, ingress("wiki", "")+custom("ProxyGroup", "inbound", "{type: ingress, replicas: 1}")+
			ingress("shop", "tailscale.com/proxy-group: inbound")+exposed("till", "proxy-group: inbound"))
		sites = append(sites, "https://"+onTailnet("wiki"), "https://"+onTailnet("shop"), "http://"+onTailnet("till"))
	}
	startEgressGroup(t)
	for _, site := range sites {
		reaches(t, site)
	}
	requestAll := func() error {
		errs := []error{requestThroughEgressGroup()}
		for _, site := range sites {
			errs = append(errs, answers(site, "app"))
		}
		return errors.Join(errs...)
	}
	const proxies = "-n tailscale pods -l tailscale.com/managed=true,tailscale.com/parent-resource!=added"
	before := field(proxies, "..metadata.uid")

	underTraffic(t, requestAll, func() {
		switchToTsk8s(t)
		apply(t, exposed("added"))
		reaches(t, "http://"+onTailnet("added"))
		eventually(t, "everything to be ready", func() error {
			_, err := lab.Run(command("tsk8s status --check"))
			return err
		})
		run(t, "tsk8s plan --detailed-exitcode")
		ofTsk8s := podID("added")

		run(t, "helm rollback tailscale-operator -n tailscale --wait")
		throughout(t, 5*time.Second, func() error { return same("the Pod that tsk8s made", podID("added"), ofTsk8s) })
		// This shows that the official operator is at work again, also on what tsk8s made.
		run(t, "kubectl delete service added --timeout="+patience.String())
		apply(t, exposed("added"))
		reaches(t, "http://"+onTailnet("added"))
	})
	must(t, same("the list of proxies", field(proxies, "..metadata.uid"), before))
}
