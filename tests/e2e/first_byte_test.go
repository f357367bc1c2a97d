package e2e

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// BenchmarkFirstByte measures the time from `kubectl apply` until alice has had an answer from every new Service. It also
// gives the operator's own share, which ends when the last StatefulSet exists.
func BenchmarkFirstByte(b *testing.B) {
	needsLab(b, "IPv4")
	operators := []struct {
		name    string
		install func(testing.TB)
	}{{"tsk8s", func(t testing.TB) { install(t) }}, {"official", installOfficial}}
	batches := 0
	for _, operator := range operators {
		b.Run(operator.name, func(b *testing.B) {
			operator.install(b)
			// The first proxy waits for its image to be unpacked.
			timeServices(b, "warm-up", 1)
			for _, size := range []struct{ services, repeats int }{{1, 5}, {20, 3}} {
				b.Run(fmt.Sprint(size.services), func(b *testing.B) {
					var created, answered []time.Duration
					for range size.repeats {
						batches++
						toWorkload, toAnswer := timeServices(b, fmt.Sprint("batch", batches), size.services)
						created, answered = append(created, toWorkload), append(answered, toAnswer)
					}
					b.Log(created, answered)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(median(created).Seconds(), "s-to-StatefulSet")
					b.ReportMetric(median(answered).Seconds(), "s-to-first-byte")
				})
			}
		})
	}
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// timeServices exposes new Services, and removes them again.
func timeServices(b *testing.B, prefix string, count int) (toWorkload, toAnswer time.Duration) {
	var names []string
	var manifests string
	for index := range count {
		names = append(names, fmt.Sprintf("%s-n%d", prefix, index))
		manifests += exposed(names[index])
	}
	// A request to a proxy that is still starting makes WireGuard wait five seconds before it tries again. So each
	// Service is asked only once its proxy has written its name into its Secret.
	const parent = `{.metadata.labels.tailscale\.com/parent-resource}`
	workloads := watch(b, "statefulsets", parent)
	secrets := watch(b, "secrets", parent+"={.data.device_fqdn}")
	// This lets the watches begin, and the cluster come to rest.
	time.Sleep(3 * time.Second)

	began := time.Now()
	var waits sync.WaitGroup
	waits.Go(func() {
		for found := map[string]bool{}; len(found) < count && workloads.Scan(); {
			found[workloads.Text()] = true
		}
		toWorkload = time.Since(began)
	})
	apply(b, manifests)
	for asked := map[string]bool{}; len(asked) < count; {
		if !secrets.Scan() {
			b.Fatalf("only these proxies started: %v", asked)
		}
		if name, deviceName, _ := strings.Cut(secrets.Text(), "="); deviceName != "" && !asked[name] {
			asked[name] = true
			waits.Go(func() { untilItAnswers(b, "http://"+onTailnet(name)) })
		}
	}
	waits.Wait()
	toAnswer = time.Since(began)

	run(b, "kubectl delete services "+strings.Join(names, " "))
	return toWorkload, toAnswer
}

// watch gives a line for each change to objects of a kind in the operator's namespace, for a minute.
func watch(b *testing.B, kind, line string) *bufio.Scanner {
	kubectl := command("kubectl get -n tailscale " + kind + " --watch --request-timeout=1m -o jsonpath=" + line + `{"\n"}`)
	lines, err := kubectl.StdoutPipe()
	must(b, errors.Join(err, kubectl.Start()))
	return bufio.NewScanner(lines)
}

// untilItAnswers starts a request ten times a second. They overlap, so one that is lost does not delay the next.
func untilItAnswers(b *testing.B, address string) {
	answered, limit := make(chan struct{}), time.After(3*patience)
	finish := sync.OnceFunc(func() { close(answered) })
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-answered:
			return
		case <-limit:
			b.Errorf("%s never answered", address)
			return
		case <-ticks:
			go func() {
				if answers(address, "app") == nil {
					finish()
				}
			}()
		}
	}
}
