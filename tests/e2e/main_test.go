// Package e2e judges tsk8s by packets: it runs on a real kubelet, with Tailscale's own proxies, and a separate tailscaled
// makes the requests. Start it with tests/e2e/run.
//
// Each top-level test installs tsk8s and removes it again. Its subtests share that installation, and mostly run at once.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"tsk8s/e2e/lab"
)

var (
	logs          = flag.String("logs", "", "the folder for logs")
	family        = flag.String("family", "IPv4", "the cluster's primary address family")
	officialFiles = flag.String("official", "", "the folder with the official operator's chart and CRDs")
	gatewayCRDs   = flag.String("gateway-api", "", "the folder with the Gateway API's CRDs")
	conformance   = flag.Bool("conformance", false, "run the Gateway API's suite, with the arguments after -- as its flags")
	inShell       = flag.Bool("shell", false, "start a shell in place of the tests")

	cluster *lab.Lab
	tailnet *lab.Tailnet
	// alice makes the requests. bob is a second computer on the tailnet.
	alice, bob *lab.Client
)

// startLab is called by the first test that needs a lab, so that a run with no test for this family starts none.
var startLab = sync.OnceValue(func() (err error) {
	cluster, err = lab.Start(lab.Options{
		Tsk8s: os.Getenv("TSK8S"), Headscale: os.Getenv("HEADSCALE"),
		Logs: filepath.Join(*logs, *family), IPv6First: *family == "IPv6",
	})
	if err != nil {
		return err
	}
	tailnet = cluster.Tailnet
	if cluster.Headscale != "" {
		// Headscale takes a minute to notice a lost connection, and each wave of a staged restart takes longer still.
		patience = 4 * time.Minute
	}
	var ofAlice, ofBob error
	alice, ofAlice = cluster.Join("alice")
	bob, ofBob = cluster.Join("bob")
	return errors.Join(ofAlice, ofBob,
		os.Mkdir(lab.Path("bin"), 0o755),
		os.Symlink(cluster.Tsk8s, lab.Path("bin/tsk8s")),
		os.Setenv("PATH", lab.Path("bin")+":"+os.Getenv("PATH")),
		os.Setenv("CLIENT_ID_FILE", lab.Path("client_id")),
		os.Setenv("CLIENT_SECRET_FILE", lab.Path("client_secret")),
	)
})

func TestMain(m *testing.M) {
	flag.Parse()
	if !*inShell {
		m.Run()
		return
	}
	if err := errors.Join(startLab(), helmInstall()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf(`tsk8s is installed, and kubectl, helm and tsk8s reach the cluster. The image "app" serves port 8080.
The computer "alice" is on the tailnet %s:
  ip netns exec alice curl http://bob:8080
  tailscale --socket %s status
Leave this shell to remove it all.
`, tailnet.Domain, lab.Path("alice.sock"))
	shell := exec.Command("bash", "--norc")
	shell.Stdin, shell.Stdout, shell.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := shell.Run(); shell.ProcessState == nil {
		log.Fatal(err)
	}
}

func helmInstall(values ...string) error {
	return installChart("tsk8s", "charts/tsk8s", append(values, "image.repository=tsk8s", "replicas=1")...)
}

func installChart(release, chart string, values ...string) error {
	arguments := []string{"install", release, chart, "--namespace=tailscale", "--create-namespace", "--wait",
		"--set=loginServer=" + lab.ControlURL,
		"--set-string=oauth.clientId=" + tailnet.ClientID + ",oauth.clientSecret=" + tailnet.ClientSecret}
	for _, value := range values {
		arguments = append(arguments, "--set="+value)
	}
	_, err := lab.Run(exec.Command("helm", arguments...))
	return err
}
