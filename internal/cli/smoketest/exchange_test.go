//go:build conformance

package smoketest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft-efa/weft/internal/sandbox/checkout"
)

// startExchange runs the pods' script with the real fi_pingpong. TCP stands in for EFA, which this machine lacks.
func startExchange(t *testing.T, index, address string, port int, replace ...string) (wait func() (string, error)) {
	t.Helper()
	root, err := checkout.Find()
	if err != nil {
		t.Fatal(err)
	}
	program, err := root.Program("fi_pingpong")
	if err != nil {
		t.Fatal(err)
	}
	log, portFlag := filepath.Join(t.TempDir(), "log"), map[string]string{"0": "-B", "1": "-P"}[index]
	replace = append(replace, "/dev/termination-log", log, "-p efa", fmt.Sprintf("-p tcp -d lo %s %d", portFlag, port), "/opt/amazon/efa/bin", filepath.Dir(program))
	cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.NewReplacer(replace...).Replace(exchange))
	cmd.Env = append(os.Environ(), "JOB_COMPLETION_INDEX="+index, "POD_IP="+address, "SERVER="+address)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() (string, error) {
		err := cmd.Wait()
		message, _ := os.ReadFile(log)
		return string(message), err
	}
}

func listen(t *testing.T, address string) (net.Listener, int) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(address, "0"))
	if err != nil {
		t.Skipf("this machine has no address %s: %v", address, err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func TestExchangeLeavesFiguresInBothPods(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "::1"} {
		t.Run(address, func(t *testing.T) {
			listener, port := listen(t, address)
			_ = listener.Close()
			client, server := startExchange(t, "1", address, port), startExchange(t, "0", address, port)
			for _, wait := range []func() (string, error){client, server} {
				if message, err := wait(); err != nil || !figures.MatchString(message) {
					t.Fatalf("got error %v, and the message %q", err, message)
				}
			}
		})
	}
}

func TestExchangeGivesUpOnAPodThatDoesNotAnswer(t *testing.T) {
	_, port := listen(t, "127.0.0.1")
	message, err := startExchange(t, "1", "127.0.0.1", port, "timeout 60", "timeout 2")()
	if err == nil || !strings.Contains(message, noAnswer) {
		t.Errorf("got error %v, and the message %q", err, message)
	}
}
