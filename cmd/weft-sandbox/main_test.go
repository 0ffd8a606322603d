package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/internal/sandbox/checkout"
	"github.com/weft-efa/weft/internal/sandbox/process"
)

func program(t *testing.T) string {
	t.Helper()
	root, err := checkout.Find()
	if err != nil {
		t.Fatal(err)
	}
	path, err := root.Program("weft-sandbox")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func start(t *testing.T, args ...string) *process.Process {
	t.Helper()
	child, err := process.Start(process.Spec{Path: program(t), Args: args, Log: filepath.Join(t.TempDir(), "log")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(child.Kill)
	return child
}

// await polls while the child runs.
func await(t *testing.T, child *process.Process, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	if err := child.Await(ctx, func(context.Context) error { return check() }); err != nil {
		t.Fatal(err)
	}
}

// children counts the control plane's processes, each of which names the sandbox's state in its arguments.
func children(t *testing.T, dir string) int {
	t.Helper()
	output, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for line := range bytes.Lines(output) {
		if bytes.Contains(line, []byte(dir+"/.sandbox")) {
			count++
		}
	}
	return count
}

func expect(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	cmd := exec.Command(program(t), args...)
	output, _ := cmd.CombinedOutput() // The exit code is checked.
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(string(output), text) {
		t.Errorf("%q exited %d with %q, want %d with %q", args, got, output, code, text)
	}
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadInput(t *testing.T) {
	dir := t.TempDir()
	expect(t, 2, `"dir" not set`, "up")
	expect(t, 2, "bootSecs", "up", "--dir", dir, "--scenario", write(t, "bootSecs: 1"))
	expect(t, 2, "accepts 2 arg", "inject", "--dir", dir, "terminate")
	expect(t, 1, "no sandbox is ready", "instances", "--dir", dir)
}

func TestUpServesUntilSIGTERM(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's here")
	up := start(t, "up", "--dir", dir, "--no-controller")
	env := sandbox.Dir(dir).Env()
	await(t, up, exists(env))

	output, err := exec.Command("sh", "-c", `. "$0" && kubectl get efanodepools --output name`, env).CombinedOutput()
	if err != nil || string(output) != "efanodepool.weft.sh/default\n" {
		t.Errorf("kubectl printed %q, error %v", output, err)
	}
	expect(t, 0, "[]", "instances", "--dir", dir)
	expect(t, 1, "i-0123", "inject", "--dir", dir, "terminate", "i-0123")
	expect(t, 0, "", "scenario", "--dir", dir, write(t, "bootSeconds: 1"))
	expect(t, 1, "bootSecs", "scenario", "--dir", dir, write(t, "bootSecs: 1"))
	expect(t, 1, "another sandbox", "up", "--dir", dir, "--no-controller")
	if got := children(t, dir); got != 4 {
		t.Errorf("the control plane has %d processes, want 4", got)
	}

	up.Signal(syscall.SIGTERM)
	<-up.Done()
	if ended := fmt.Sprint(up.Err()); !strings.Contains(ended, "exit status 0") {
		t.Error(ended)
	}
	if got := children(t, dir); got > 0 {
		t.Errorf("%d processes are left", got)
	}
	if _, err := os.Stat(env); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the env file is left: %v", err)
	}
}

func TestControllerServesMetricsWhereEnvSays(t *testing.T) {
	dir := t.TempDir()
	up := start(t, "up", "--dir", dir, "--no-controller")
	env := sandbox.Dir(dir).Env()
	await(t, up, exists(env))
	url, err := exec.Command("sh", "-c", `. "$0" && printf %s "$WEFT_METRICS_URL"`, env).Output()
	if err != nil {
		t.Fatal(err)
	}
	await(t, start(t, "controller", "--dir", dir), func() error { return process.Answers(http.DefaultClient, string(url))(t.Context()) })
}

func exists(path string) func() error {
	return func() error {
		_, err := os.Stat(path)
		return err
	}
}
