package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	apiServer  = "https://" + NodeAddress + ":6443"
	adminToken = "admin"
)

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "` + apiServer + `", certificate-authority: ` + Roots + `}}]
users: [{name: admin, user: {token: ` + adminToken + `}}]
contexts: [{name: lab, context: {cluster: lab, user: admin}}]
`

// The mirror makes every image name, such as tailscale/tailscale, resolve to the lab's registry.
const containerdConfig = `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause"
restrict_oom_score_adj = true
disable_apparmor = true
netns_mounts_under_state_dir = true
cni = {bin_dir = %q, conf_dir = "` + Folder + `/cni"}
registry.mirrors."*".endpoint = ["http://` + registryAddress + `"]
`

const networkConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
	"type": "host-local", "ranges": [[{"subnet": "` + podRange + `"}], [{"subnet": "` + podRange6 + `"}]],
	"routes": [{"dst": "0.0.0.0/0"}, {"dst": "::/0"}]}}]}`

// The kubelet manages no cgroups or disks of the machine. It updates mounted Secrets far sooner than by default, which
// would take up to a minute and a half each time.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [` + NodeAddress + `]
clusterDomain: cluster.local
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true
oomScoreAdj: 0
evictionHard: {memory.available: 0%, nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
serializeImagePulls: false
registryPullQPS: 0
volumePluginDir: ` + Folder + `/plugins
syncFrequency: 2s
`

// Each zero keeps kube-proxy from changing a setting of the whole machine.
const kubeProxyFlags = `--kubeconfig=kubeconfig --oom-score-adj=0 --conntrack-max-per-core=0
	--conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 --iptables-min-sync-period=0`

// Kubectl runs kubectl as an administrator.
func Kubectl(arguments ...string) (string, error) {
	return Run(exec.Command("kubectl", arguments...))
}

// Create makes an object in the collection at a path, without the time that kubectl takes to start.
func Create(path string, object any) error {
	return call("POST", apiServer+path, adminToken, object, nil)
}

func (l *Lab) startControlPlane() error {
	return errors.Join(
		writeFiles(map[string]string{
			Path("kubeconfig"): kubeconfig,
			Path("tokens"):     adminToken + ",admin,admin,system:masters\n",
		}),
		os.Setenv("KUBECONFIG", Path("kubeconfig")),
		// kubectl and Helm keep their caches there.
		os.Setenv("HOME", Folder),
		os.Unsetenv("XDG_CACHE_HOME"),
		l.daemon("etcd", "--data-dir=etcd --unsafe-no-fsync --heartbeat-interval=10 --election-timeout=100"),
		// This etcd cannot tell the watch cache that it is up to date, so k8s-proxy's watch of a Secret would time out.
		l.daemon("kube-apiserver", `--etcd-servers=http://127.0.0.1:2379 --watch-cache-sizes=secrets#0 --tls-cert-file=server.pem
			--tls-private-key-file=server.key --token-auth-file=tokens --authorization-mode=RBAC --allow-privileged
			--service-account-issuer=https://lab.test --service-account-key-file=server.key
			--service-account-signing-key-file=server.key --kubelet-preferred-address-types=InternalIP --bind-address=::
			--advertise-address=`+strings.Split(l.families(NodeAddress, nodeAddress6), ",")[0]+`
			--service-cluster-ip-range=`+l.families(ServiceRange, serviceRange6)),
	)
}

func (l *Lab) startNode() error {
	ptp, err := exec.LookPath("ptp")
	if err != nil {
		return err
	}
	// Where cgroup v1 has a memory controller, the kubelet must see it and runc must not write to it.
	containerd := exec.Command("unshare", "--mount", "--propagation", "unchanged", "sh", "-c",
		"umount /sys/fs/cgroup/memory; exec containerd --config "+Path("containerd.toml"))
	const controller = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=200 --kube-api-burst=200"
	err = errors.Join(
		writeFiles(map[string]string{
			Path("containerd.toml"):   fmt.Sprintf(containerdConfig, filepath.Dir(ptp)),
			Path("cni/pods.conflist"): networkConfig,
			Path("kubelet.yaml"):      kubeletConfig,
		}),
		l.Background("containerd", containerd),
		Await("the API server", time.Minute, func() error {
			_, err := Kubectl("get", "--raw", "/readyz")
			return err
		}),
		l.daemon("kube-controller-manager", controller+" --root-ca-file=roots.pem --service-account-private-key-file=server.key"),
		l.daemon("kube-scheduler", controller),
		l.daemon("kubelet", "--kubeconfig=kubeconfig --config=kubelet.yaml --node-ip="+l.families(NodeAddress, nodeAddress6)),
		l.daemon("kube-proxy", kubeProxyFlags+" --cluster-cidr="+l.families(podRange, podRange6)),
	)
	if err != nil {
		return err
	}
	return Await("the node", time.Minute, func() error {
		_, err := Kubectl("wait", "--for=condition=Ready", "--timeout=5s", "node/node")
		return err
	})
}
