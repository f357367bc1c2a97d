package lab

import (
	"os/exec"
	"strings"
)

const (
	// ProxyTag is the tag that tsk8s asks for by default.
	ProxyTag = "v1.102.3"
	// LaterProxyTag names the same programs, for trying an upgrade.
	LaterProxyTag = "v1.102.5"
)

// serveImages builds images that hold the programs at the same paths as the published ones do.
func (l *Lab) serveImages() error {
	printed, err := Run(exec.Command(l.Tsk8s, "--version"))
	if err != nil {
		return err
	}
	version := strings.TrimSpace(strings.TrimPrefix(printed, "tsk8s"))

	r := &registry{blobs: map[string][]byte{}, manifests: map[string]string{}}
	base := r.storeLayer(newLayer().folder("/tmp", 0o1777).folder("/run", 0o755).link("/var/run", "../run").
		file("/etc/ssl/certs/ca-certificates.crt", Roots))
	shell := newLayer().program("/bin/busybox", "busybox")
	for _, name := range strings.Fields("sh sysctl ip cat ls env id sleep") {
		shell.link("/bin/"+name, "busybox")
	}
	// As in Tailscale's image, iptables is the legacy one.
	shell.program("/usr/sbin/xtables", "xtables-legacy-multi").files("/usr/lib/*/xtables/*").files("/lib/*/libm.so.6").
		link("/usr/sbin/iptables", "xtables").link("/usr/sbin/ip6tables", "xtables")
	tools := r.storeLayer(shell)
	programs := func(names ...string) descriptor {
		l := newLayer()
		for _, name := range names {
			l.program("/usr/local/bin/"+name, name)
		}
		return r.storeLayer(l)
	}
	const path = "PATH=/usr/local/bin:/usr/sbin:/bin"
	ofTailscale := func(program string) imageConfig {
		env := []string{path, "TS_DEBUG_ACME_DIRECTORY_URL=" + acmeDirectory, "TS_NO_LOGS_NO_SUPPORT=true"}
		return imageConfig{Env: env, Cmd: []string{"/usr/local/bin/" + program}}
	}

	proxy := programs("tailscale", "tailscaled", "containerboot")
	for _, tag := range []string{ProxyTag, LaterProxyTag} {
		r.storeImage("tailscale/tailscale:"+tag, ofTailscale("containerboot"), base, tools, proxy)
	}
	for _, program := range []string{"k8s-proxy", "k8s-operator"} {
		r.storeImage("tailscale/"+program+":"+ProxyTag, ofTailscale(program), base, programs(program))
	}
	r.storeImage("tailscale/k8s-nameserver:stable", ofTailscale("k8s-nameserver"), base, programs("k8s-nameserver"))

	tsk8s := r.storeLayer(newLayer().program("/usr/local/bin/tsk8s", l.Tsk8s))
	config := imageConfig{Env: []string{path}, Entrypoint: []string{"tsk8s"}}
	r.storeImage("tsk8s-fwegress:"+version, config, base, tools, programs("nft", "conntrack"), tsk8s)
	config.User = "65532:65532"
	r.storeImage("tsk8s:"+version, config, base, tsk8s)

	app := programs("app")
	r.storeImage("app:latest", imageConfig{User: "1000", Entrypoint: []string{"/usr/local/bin/app"}}, app)
	// docs/getting-started.md runs this image.
	r.storeImage("traefik/whoami:latest", imageConfig{Env: []string{"NAME=whoami"}, Entrypoint: []string{"/usr/local/bin/app"}}, app)
	recorder := r.storeLayer(newLayer().file("/tsrecorder", "tests/e2e/testdata/tsrecorder"))
	r.storeImage("tailscale/tsrecorder:"+ProxyTag, ofTailscale("tsrecorder"), base, tools, proxy, app, recorder)
	// The Gateway API's suite starts these. It asks CoreDNS nothing unless it tests UDP routes.
	echo := programs("echo-basic")
	for _, tag := range []string{"v1.5.1", "v1.6.0-dev.2", "v1.6.0-dev.3"} {
		r.storeImage("gateway-api/echo-basic:"+tag, imageConfig{User: "65532", Entrypoint: []string{"/usr/local/bin/echo-basic"}}, echo)
	}
	r.storeImage("coredns/coredns:v1.12.2", imageConfig{User: "1000", Entrypoint: []string{"/usr/local/bin/app", "pause"}}, app)
	r.storeImage("pause:latest", imageConfig{User: "1000", Entrypoint: []string{"/usr/local/bin/app", "pause"}}, app)
	return r.serve()
}
