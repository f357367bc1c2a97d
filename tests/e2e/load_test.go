package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	loadConnections = 32
	// A shared machine's speed changes within seconds, so many short rounds compare better than a few long ones.
	roundLength = time.Second
)

// A process is the folder in /proc of a running program.
type process string

// processWith finds the program whose command line holds a text.
func processWith(t testing.TB, text string) (found process) {
	eventually(t, text, func() error {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if line, _ := os.ReadFile(file); strings.Contains(strings.ReplaceAll(string(line), "\x00", " "), text) {
				found = process(filepath.Dir(file))
				return nil
			}
		}
		return errors.New("it is not running")
	})
	return found
}

// cpu is the time of all its threads so far, in the kernel too.
func (p process) cpu() time.Duration {
	text, _ := os.ReadFile(string(p) + "/stat")
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}

// peakMiB is the most memory that has been resident, with the program's code.
func (p process) peakMiB() float64 {
	text, _ := os.ReadFile(string(p) + "/status")
	_, rest, _ := strings.Cut(string(text), "VmHWM:")
	kibibytes, _ := strconv.Atoi(strings.Fields(rest)[0])
	return float64(kibibytes) / 1024
}

func (p process) joinCgroupsOf(other process) error {
	id, othersID := filepath.Base(string(p)), filepath.Base(string(other))
	return filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Base(path) != "cgroup.procs" {
			return nil
		}
		text, _ := os.ReadFile(path)
		if members := strings.Fields(string(text)); slices.Contains(members, othersID) && !slices.Contains(members, id) {
			return os.WriteFile(path, []byte(id), 0)
		}
		return nil
	})
}

// A contender is a proxy under load. Each connection asks for the hosts in turn, one request at a time.
type contender struct {
	name      string
	processes []process
	dial      func() (net.Conn, error)
	hosts     []string
	// Each of these has a figure for every round.
	perSecond, perCPUSecond, slowest []float64
}

// exchange reads no more of the response than it must, since the load shares two cores with what it measures.
func exchange(connection net.Conn, responses *bufio.Reader, host string) error {
	_, err := io.WriteString(connection, "GET /api/items?page=2 HTTP/1.1\r\nHost: "+host+"\r\nUser-Agent: load\r\nAccept: */*\r\n\r\n")
	if err != nil {
		return err
	}
	if status, err := responses.ReadSlice('\n'); !bytes.HasPrefix(status, []byte("HTTP/1.1 200")) {
		return errors.Join(err, fmt.Errorf("%s answered %q", host, status))
	}
	for {
		if line, err := responses.ReadSlice('\n'); err != nil {
			return err
		} else if len(line) == 2 {
			_, err := responses.Discard(len(benchmarkPage))
			return err
		}
	}
}

func (c *contender) round() error {
	connections := make([]net.Conn, loadConnections)
	for index := range connections {
		connection, err := c.dial()
		if err != nil {
			return err
		}
		defer connection.Close()
		connections[index] = connection
	}
	cpu := func() (total time.Duration) {
		for _, p := range c.processes {
			total += p.cpu()
		}
		return total
	}
	times, failures := make([][]time.Duration, loadConnections), make([]error, loadConnections)
	var workers sync.WaitGroup
	cpuBefore, began := cpu(), time.Now()
	for index, connection := range connections {
		workers.Go(func() {
			responses := bufio.NewReader(connection)
			failures[index] = connection.SetDeadline(began.Add(20 * roundLength))
			for turn := index; failures[index] == nil && time.Since(began) < roundLength; turn += loadConnections + 1 {
				sent := time.Now()
				failures[index] = exchange(connection, responses, c.hosts[turn%len(c.hosts)])
				times[index] = append(times[index], time.Since(sent))
			}
		})
	}
	workers.Wait()
	took, used := time.Since(began), cpu()-cpuBefore
	if err := errors.Join(failures...); err != nil {
		return err
	}
	all := slices.Sorted(slices.Values(slices.Concat(times...)))
	c.perSecond = append(c.perSecond, float64(len(all))/took.Seconds())
	c.perCPUSecond = append(c.perCPUSecond, float64(len(all))/used.Seconds())
	c.slowest = append(c.slowest, all[len(all)*99/100].Seconds()*1000)
	return nil
}

// race gives the contenders their rounds in turn, so that all meet the same changes in the machine's speed. It prints the
// median of each figure, and the range of the middle half of the rates.
func race(t testing.TB, title string, rounds int, contenders ...*contender) {
	for _, c := range contenders {
		eventually(t, c.name+" to warm up", c.round)
		c.perSecond, c.perCPUSecond, c.slowest = nil, nil, nil
	}
	for range rounds {
		for _, c := range contenders {
			must(t, c.round())
		}
	}
	fmt.Printf("\n%-36s %12s %16s %10s   %s\n", title, "requests/s", "requests/CPU s", "p99, ms", "quartiles of requests/s")
	for _, c := range contenders {
		rates := slices.Sorted(slices.Values(c.perSecond))
		fmt.Printf("  %-34s %12.0f %16.0f %10.2f   %.0f to %.0f\n",
			c.name, median(rates), median(c.perCPUSecond), median(c.slowest), rates[rounds/4], rates[rounds*3/4])
	}
}
