// Package process runs the sandbox's child processes, and sees that none outlives it.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	stopGrace    = 5 * time.Second
)

// Spec says what to run.
type Spec struct {
	Path string
	Args []string
	// Env is the whole environment. Nil means the parent's.
	Env []string
	// Log is the file to which stdout and stderr are appended.
	Log string
}

// Process is a child that has been started.
type Process struct {
	spec Spec
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts a child in a process group of its own, so that Ctrl-C reaches only the parent.
func Start(spec Spec) (*Process, error) {
	log, err := os.OpenFile(spec.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = spec.Env, log, log, attributes()
	p := &Process{spec: spec, cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that forked ends, so hold that thread.
		runtime.LockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Err reports the outcome.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", filepath.Base(spec.Path), err)
	}
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil while the process runs. Afterwards it says how the process ended, with the end of its log.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return fmt.Errorf("%s ended (%s); the end of %s:\n%s",
			filepath.Base(p.spec.Path), p.cmd.ProcessState, p.spec.Log, Tail(p.spec.Log, 15))
	default:
		return nil
	}
}

// Signal sends a signal. A process that has ended ignores it.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM and waits for the process to end. It kills one that takes too long.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.Kill()
	}
}

// Await calls check until it succeeds. It gives up when the process or the context ends.
func (p *Process) Await(ctx context.Context, check func(context.Context) error) error {
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.Err()
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s (see %s): %w; last: %w", filepath.Base(p.spec.Path), p.spec.Log, ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

// Tail returns the last lines of a log, or why it cannot be read.
func Tail(path string, lines int) string {
	const maxBytes = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-maxBytes, io.SeekEnd) // Fails on a short file, which is then read whole.
	text, err := io.ReadAll(file)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
