package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

func TestRecovery(t *testing.T) {
	needsLab(t, "IPv4")
	install(t)
	parallel(t, "DeletedPod", deletedPodComesBackAsTheSameDevice)
	parallel(t, "DeletedDevice", deletedDeviceJoinsAnewUnderItsName)
	parallel(t, "Retag", retagReachesPeers)
	parallel(t, "BadClass", stagedRestartHaltsAtAProxyThatCannotJoin)
	parallel(t, "RefusedVariables", classThatContainerbootRefusesRestartsNothing)
	parallel(t, "Offline", offlineDeviceIsNotReadyAndRecovers)
	parallel(t, "Probes", groupWithProbesBecomesReady)
	parallel(t, "ReadOnlyRoot", proxyRunsWithAReadOnlyRoot)
	parallel(t, "BrokenGroup", memberOfABrokenGroupSaysWhy)
	parallel(t, "RefusedMember", memberThatTheTailnetRefusesSaysWhy)
}

// class is a ProxyClass with these fields for the proxy's container.
func class(name, container string) string {
	return custom("ProxyClass", name, "{statefulSet: {pod: {tailscaleContainer: {"+container+"}}}}")
}

func podID(resource string) string {
	return field(podOf(resource), "..metadata.uid")
}

func deletedPodComesBackAsTheSameDevice(t *testing.T) {
	apply(t, exposed("phoenix"))
	reaches(t, "http://"+onTailnet("phoenix"))
	becomes(t, "svc/phoenix", "ready")
	before := device(t, "phoenix").NodeID
	run(t, "kubectl delete "+podOf("phoenix"))
	reaches(t, "http://"+onTailnet("phoenix"))
	must(t, same("the device", device(t, "phoenix").NodeID, before))
	becomes(t, "svc/phoenix", "ready")
}

func deletedDeviceJoinsAnewUnderItsName(t *testing.T) {
	apply(t, exposed("evicted"))
	becomes(t, "svc/evicted", "ready")
	before := device(t, "evicted").NodeID
	must(t, tailnet.Call("DELETE", "/device/"+before, nil, nil))
	if cluster.Headscale != "" {
		// Headscale does not tell a node that it was deleted.
		run(t, "kubectl delete "+podOf("evicted"))
	}
	if device(t, "evicted").NodeID == before {
		t.Fatal("the device was not deleted")
	}
	reaches(t, "http://"+onTailnet("evicted"))
	becomes(t, "svc/evicted", "ready")
}

func retagReachesPeers(t *testing.T) {
	apply(t, exposed("tagged"))
	becomes(t, "svc/tagged", "ready")
	pod, address := podID("tagged"), device(t, "tagged").Addresses[0].String()
	apply(t, exposed("tagged", "tags: tag:web"))
	eventually(t, "alice to see the new tag", func() error {
		printed, err := alice.Tailscale("whois", address)
		return errors.Join(err, contains(strings.Join(strings.Fields(printed), " ")+" ", "Tags: tag:web "))
	})
	must(t, same("the Pod", podID("tagged"), pod))
	reaches(t, "http://"+onTailnet("tagged"))
}

// answering returns those of the Services that answer alice.
func answering(names []string) []string {
	var working []string
	for _, name := range names {
		if answers("http://"+onTailnet(name), "app") == nil {
			working = append(working, name)
		}
	}
	return working
}

func stagedRestartHaltsAtAProxyThatCannotJoin(t *testing.T) {
	names := []string{"staged-a", "staged-b", "staged-c"}
	apply(t, class("staged", ""))
	for _, name := range names {
		apply(t, exposed(name, "proxy-class: staged"))
	}
	pods := map[string]string{}
	for _, name := range names {
		becomes(t, "svc/"+name, "ready")
		pods[name] = podID(name)
	}
	restarted := func() (found []string) {
		for _, name := range names {
			if podID(name) != pods[name] {
				found = append(found, name)
			}
		}
		return found
	}

	apply(t, class("staged", `env: [{name: HTTPS_PROXY, value: "http://127.0.0.1:9"}, {name: NO_PROXY, value: kubernetes.default.svc}]`))
	onlyOne := func() error { return same("the number of restarted proxies", len(restarted()), 1) }
	eventually(t, "the first restart", onlyOne)
	throughout(t, 25*time.Second, onlyOne)
	victim := restarted()[0]
	must(t, same("the number that answer", len(answering(names)), 2))
	if found := status("svc/" + victim); strings.HasPrefix(found, "ready") || !strings.Contains(found, "it holds up 2") {
		t.Fatalf("the broken proxy is %s", found)
	}

	apply(t, class("staged", `env: [{name: NO_PROXY, value: kubernetes.default.svc}]`))
	eventually(t, "the correction to reach all", func() error { return same("the number restarted", len(restarted()), 3) })
	for _, name := range names {
		becomes(t, "svc/"+name, "ready")
		reaches(t, "http://"+onTailnet(name))
	}
}

func classThatContainerbootRefusesRestartsNothing(t *testing.T) {
	apply(t, class("refused", "")+exposed("spared", "proxy-class: refused"))
	becomes(t, "svc/spared", "ready")
	pod := podID("spared")
	for variable, value := range map[string]string{"TS_EXTRA_ARGS": "--ssh", "TS_USERSPACE": "true"} {
		apply(t, class("refused", fmt.Sprintf("env: [{name: %s, value: %q}]", variable, value)))
		becomes(t, "svc/spared", "invalid", "cannot start", variable)
		throughout(t, 3*time.Second, func() error { return same("the Pod", podID("spared"), pod) })
		must(t, answers("http://"+onTailnet("spared"), "app"))
	}
}

func offlineDeviceIsNotReadyAndRecovers(t *testing.T) {
	apply(t, exposed("cut-off"))
	becomes(t, "svc/cut-off", "ready")
	// Resets get through, since they are all that tells Headscale that a connection has ended.
	address := field(podOf("cut-off"), ".items[0].status.podIP")
	rule := " INPUT -p tcp --dport 443 ! --tcp-flags RST RST -s " + address + " -j REJECT --reject-with tcp-reset"
	run(t, "iptables --insert"+rule)
	becomes(t, "svc/cut-off", "waiting", "the device cut-off to connect")
	run(t, "iptables --delete"+rule)
	becomes(t, "svc/cut-off", "ready")
}

func groupWithProbesBecomesReady(t *testing.T) {
	const probe = "{periodSeconds: 2, initialDelaySeconds: 10, failureThreshold: 10}"
	apply(t, class("probed", "livenessProbe: "+probe+", readinessProbe: "+probe)+
		custom("ProxyGroup", "probed", "{type: egress, replicas: 1, proxyClass: probed}"))
	becomes(t, "pg/probed", "ready")
	const container = "-n tailscale pod/probed-0"
	must(t, same("the restarts", field(container, ".status.containerStatuses[0].restartCount"), "0"))
	must(t, same("the probe's period", field(container, ".spec.containers[0].readinessProbe.periodSeconds"), "2"))
}

func proxyRunsWithAReadOnlyRoot(t *testing.T) {
	apply(t, class("sealed", "securityContext: {readOnlyRootFilesystem: true}")+
		exposed("sealed", "proxy-class: sealed"))
	run(t, "kubectl annotate service sealed tsk8s/unprivileged=true")
	reaches(t, "http://"+onTailnet("sealed"))
}

// everyCommandSays checks the reason that a person gets for a resource, with Tailscale credentials and without.
func everyCommandSays(t *testing.T, resource, reason string) {
	t.Helper()
	for _, environment := range []string{"env", "env -u CLIENT_ID_FILE -u CLIENT_SECRET_FILE"} {
		for _, verb := range []string{"status", "describe", "plan --only"} {
			line := environment + " tsk8s " + verb + " " + resource
			eventually(t, line, func() error {
				printed, _ := lab.Run(command(line))
				return contains(printed, reason)
			})
		}
	}
}

func memberOfABrokenGroupSaysWhy(t *testing.T) {
	apply(t, class("absent", "image: tailscale/tailscale:typo")+
		custom("ProxyGroup", "unstarted", "{type: ingress, replicas: 1, proxyClass: absent}")+
		exposed("stranded", "proxy-group: unstarted"))
	becomes(t, "pg/unstarted", "degraded", "Image")
	everyCommandSays(t, "svc/stranded", "Pod/tailscale/unstarted-0 is in ")
}

func memberThatTheTailnetRefusesSaysWhy(t *testing.T) {
	apply(t, custom("ProxyGroup", "started", "{type: ingress, replicas: 1}")+
		exposed("refused", "proxy-group: started", "tags: tag:forbidden")+
		service("namesake", "proxy-group: started", `expose: "true"`, "hostname: "+bob.Name))
	becomes(t, "pg/started", "ready")
	if cluster.Headscale != "" {
		everyCommandSays(t, "svc/refused", "does not offer Tailscale Services")
		return
	}
	everyCommandSays(t, "svc/refused", "invalid or not permitted")
	everyCommandSays(t, "svc/namesake", "already holds this name")
}

func TestMetricsOnIPv6(t *testing.T) {
	needsLab(t, "IPv6")
	install(t)
	apply(t, custom("ProxyClass", "measured", "{metrics: {enable: true}}"))
	for name, isUnprivileged := range map[string]bool{"kernel": false, "userspace": true} {
		parallel(t, name, func(t *testing.T) {
			annotation := fmt.Sprintf(`annotations: {tsk8s/unprivileged: "%t", `, isUnprivileged)
			apply(t, strings.Replace(exposed(name, "proxy-class: measured"), "annotations: {", annotation, 1))
			reaches(t, "http://["+device(t, name).Addresses[1].String()+"]")
			address := field(podOf(name), ".items[0].status.podIP")
			metrics, err := lab.Get("http://[" + address + "]:9002/metrics")
			must(t, errors.Join(err, contains(string(metrics), "tailscaled_")))
		})
	}
}
