// Package conformance is the Gateway API's own test suite, with tsk8s's name in its report. It is a module of its own,
// so that the suite's Kubernetes libraries need not agree with Tailscale's. Start it with tests/e2e/gateway-conformance.
package conformance

import (
	"testing"

	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
)

func TestConformance(t *testing.T) {
	// The features to test are those that the GatewayClass lists in its status.
	options := conformance.DefaultOptions(t)
	options.ConformanceProfiles = []suite.ConformanceProfileName{
		suite.GatewayHTTPConformanceProfileName,
		suite.GatewayGRPCConformanceProfileName,
	}
	// Tests in parallel start some forty Pods at once, which is too much for two cores.
	for index := range tests.ConformanceTests {
		tests.ConformanceTests[index].Parallel = false
	}
	options.Implementation.Organization = "tsk8s"
	options.Implementation.Project = "tsk8s"
	options.Implementation.URL = "https://tsk8s.invalid"
	options.Implementation.Contact = []string{"https://tsk8s.invalid"}
	conformance.RunConformanceWithOptions(t, options)
}
