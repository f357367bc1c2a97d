package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

// TestOperations does what affects a whole installation, one thing after another.
func TestOperations(t *testing.T) {
	needsLab(t, "IPv4")
	install(t, "settings.TSK8S_MAX_RESTARTS=1", "apiServerProxyConfig.mode=true", "operatorConfig.defaultTags={tag:forbidden}")
	names := []string{"first", "second"}
	for _, name := range names {
		apply(t, exposed(name))
	}
	startEgressGroup(t)
	t.Run("APIServerProxyDown", apiServerProxyThatCannotJoinShows)
	t.Run("StagedUpgrade", func(t *testing.T) { upgradeRestartsOneResourceAtATime(t, names) })
	t.Run("DrainWithoutOperator", egressPodRoutesUntilTheOperatorIsBack)
}

func upgrade(t *testing.T, value string) {
	t.Helper()
	run(t, "helm upgrade tsk8s charts/tsk8s --namespace=tailscale --reset-then-reuse-values --set="+value)
}

func apiServerProxyThatCannotJoinShows(t *testing.T) {
	becomes(t, apiServerProxy, "degraded", "the API server proxy is down", "OPERATOR_INITIAL_TAGS")
	findings, _ := lab.Run(command("tsk8s doctor"))
	must(t, contains(findings, "FAIL  API server proxy"))
	metrics, err := lab.Get("http://" + field("-n tailscale pods -l app.kubernetes.io/name=tsk8s", "..status.podIP") + ":8080/metrics")
	must(t, errors.Join(err, contains(string(metrics), "tsk8s_apiserver_proxy_down 1")))

	upgrade(t, "operatorConfig.defaultTags={tag:k8s-operator}")
	builtInAPIServerProxyActsAsTheCaller(t)
}

func upgradeRestartsOneResourceAtATime(t *testing.T, services []string) {
	devices := map[string]string{}
	for _, name := range services {
		becomes(t, "svc/"+name, "ready")
		devices[name] = device(t, name).NodeID
	}
	isUpgraded := func() error {
		const progress = `range .items[*]}{.status.readyReplicas}/{.spec.replicas},{.status.currentRevision},{.status.updateRevision},{..containers[0].image};{end`
		printed, err := lab.Kubectl("get", "-n", "tailscale", "statefulsets", "-o", "jsonpath={"+progress+"}")
		must(t, err)
		restarting, outdated := 0, 0
		for _, workload := range strings.Split(strings.TrimSuffix(printed, ";"), ";") {
			parts := strings.Split(workload, ",")
			ready, wanted, _ := strings.Cut(parts[0], "/")
			if ready != wanted || parts[1] != parts[2] {
				restarting++
			} else if !strings.HasSuffix(parts[3], lab.LaterProxyTag) {
				outdated++
			}
		}
		if restarting > 1 {
			t.Fatalf("several resources restart at once: %s", printed)
		}
		if restarting+outdated > 0 {
			return fmt.Errorf("the workloads are at %s", printed)
		}
		return nil
	}

	underTraffic(t, requestThroughEgressGroup, func() {
		upgrade(t, "proxyConfig.image.tag="+lab.LaterProxyTag)
		must(t, lab.Await("the upgrade", 3*patience, isUpgraded))
		eventually(t, "both replicas", bothReplicasRoute)
	})
	must(t, contains(field("-n tailscale pod/outbound-0", ".spec.containers[0].image"), lab.LaterProxyTag))
	for _, name := range services {
		reaches(t, "http://"+onTailnet(name))
		must(t, same("the device", device(t, name).NodeID, devices[name]))
	}
}

func egressPodRoutesUntilTheOperatorIsBack(t *testing.T) {
	run(t, "kubectl scale -n tailscale deployment/tsk8s --replicas=0")
	run(t, "kubectl wait -n tailscale pods -l app.kubernetes.io/name=tsk8s --for=delete")
	underTraffic(t, requestThroughEgressGroup, func() {
		run(t, "kubectl delete -n tailscale pod outbound-1 --wait=false")
		// Kubernetes' default would kill the Pod after 30 seconds.
		time.Sleep(35 * time.Second)
		run(t, "kubectl scale -n tailscale deployment/tsk8s --replicas=1")
		run(t, "kubectl rollout status -n tailscale deployment/tsk8s")
		becomes(t, "svc/to-alice", "ready")
	})
}

func TestCronJob(t *testing.T) {
	needsLab(t, "IPv4")
	// Each job is started by hand, since the shortest schedule would have the test wait a minute for it.
	install(t, "mode=cronjob", "cronjob.suspend=true", fmt.Sprint("apiServerProxyConfig.mode=", cluster.Headscale == ""))
	runJob := func() {
		run(t, "kubectl create job -n tailscale run --from=cronjob/tsk8s")
		run(t, "kubectl wait -n tailscale job/run --for=condition=Complete --timeout="+patience.String())
		run(t, "kubectl delete -n tailscale job/run --cascade=foreground")
	}

	apply(t, exposed("nightly"))
	if cluster.Headscale == "" {
		apply(t, custom("ProxyGroup", "batch", "{type: ingress, replicas: 1}")+ingress("report", "tailscale.com/proxy-group: batch"))
	}
	runJob()
	reaches(t, "http://"+onTailnet("nightly"))
	if cluster.Headscale == "" {
		reaches(t, "https://"+onTailnet("report"))
		builtInAPIServerProxyActsAsTheCaller(t)
	}

	run(t, "kubectl delete service nightly --wait=false")
	must(t, answers("http://"+onTailnet("nightly"), "app"))
	runJob()
	devices, err := tailnet.Devices()
	must(t, errors.Join(err, same("the device", devices["nightly"].NodeID, ""), same("the Service", field("service/nightly", ".kind"), "")))
}
