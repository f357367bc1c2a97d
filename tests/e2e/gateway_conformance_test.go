package e2e

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// suiteNamespaces are those in which the Gateway API's suite keeps certificates.
var suiteNamespaces = []string{
	"gateway-conformance-infra", "gateway-conformance-web-backend", "gateway-conformance-app-backend",
	"gateway-api-listener-sets-test-reference-grant-ns",
}

// TestGatewayConformance has a cluster to itself, since the suite keeps both cores busy.
func TestGatewayConformance(t *testing.T) {
	if !*conformance {
		t.Skip("tests/e2e/gateway-conformance runs this")
	}
	needsLab(t, "IPv4")
	// Only the experimental channel has retries.
	installWithGateways(t, "experimental", suiteNamespaces)
	becomes(t, "gatewayclass/tsk8s", "ready")

	version := strings.TrimPrefix(run(t, "tsk8s --version"), "tsk8s ")
	arguments := []string{"gateway-conformance", "-test.v", "--gateway-class=tsk8s", "--version=v" + version}
	suite := alice.Command(append(arguments, flag.Args()...)...)
	suite.Stdout, suite.Stderr = os.Stdout, os.Stderr
	must(t, suite.Run())
}
