// Package lab starts a one-node Kubernetes cluster and a tailnet, from real programs, inside the namespaces that the
// script `contain` has made. Nothing here cleans up: all of it ends with those namespaces.
package lab

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	// NodeAddress is also where the control server, the registry and the cluster's DNS listen.
	NodeAddress  = "192.0.2.1"
	nodeAddress6 = "2001:db8::1"
	ControlHost  = "control.lab.test"
	ControlURL   = "https://" + ControlHost
	Folder       = "/run/lab"
)

// Options says what kind of lab to start.
type Options struct {
	// Tsk8s is the binary under test.
	Tsk8s string
	// Logs is the folder for each program's log.
	Logs string
	// IPv6First makes IPv6 the primary family of Pods and Services. The cluster has both either way.
	IPv6First bool
	// Headscale is a headscale program to use in place of our own control server.
	Headscale string
}

// A Lab is a running cluster and tailnet.
type Lab struct {
	Options
	Tailnet *Tailnet
}

// Start returns once Pods can run and nodes can join.
func Start(options Options) (*Lab, error) {
	if os.Getenv("TSK8S_CONTAINED") == "" {
		return nil, errors.New("a kubelet would change this machine; start the tests with tests/e2e/run")
	}
	l := &Lab{Options: options}
	steps := []func() error{
		l.makeNetwork, l.makeCertificates, l.startControlPlane, l.startTailnet, l.serveImages, l.serveDNS, l.startNode,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// families joins an IPv4 and an IPv6 value with a comma, with the cluster's primary family first.
func (l *Lab) families(ipv4, ipv6 string) string {
	if l.IPv6First {
		return ipv6 + "," + ipv4
	}
	return ipv4 + "," + ipv6
}

// Path is that of one of the lab's files.
func Path(name string) string {
	return filepath.Join(Folder, name)
}

func writeFiles(files map[string]string) error {
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		// It may be a link to a file outside.
		os.Remove(path)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Run returns what a command prints. If it fails, the error holds all of its output.
func Run(command *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", command, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func shell(script string) error {
	_, err := Run(exec.Command("sh", "-ec", script))
	return err
}

// Background starts a program that runs until it is killed, with its output in the log of that name.
func (l *Lab) Background(name string, command *exec.Cmd) error {
	log, err := os.OpenFile(filepath.Join(l.Logs, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	return command.Start()
}

// daemon starts a program with flags that hold no spaces, in the lab's folder.
func (l *Lab) daemon(program, flags string) error {
	command := exec.Command(program, strings.Fields(flags)...)
	command.Dir = Folder
	return l.Background(program, command)
}

// Await tries until `try` succeeds. After `patience` it returns the last error.
func Await(what string, patience time.Duration, try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(pause*2, time.Second) {
		err := try()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s: %w", what, err)
		}
		time.Sleep(pause)
	}
}
