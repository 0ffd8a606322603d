// Package smoketest is the command that buys two cheap nodes, to check what only a real account can show.
package smoketest

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft-efa/weft/internal/cli/account"
	"github.com/weft-efa/weft/internal/cli/exit"
	"github.com/weft-efa/weft/internal/cli/live"
	"github.com/weft-efa/weft/internal/cli/terminal"
)

// defaultImage is AWS's, and has libfabric with its EFA provider.
const defaultImage = "public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9"

type flags struct {
	live.Flags
	class, instanceType, image string
	timeout                    time.Duration
	yes                        bool
}

// Command returns `weft smoke-test`.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "smoke-test",
		Short: "Run a two-node job on the cheapest EFA type, to test the account",
		Long: `Launch two nodes of the cheapest EFA type that a class can launch, in a pool of their own, and have two pods
exchange data over EFA. It states the price and asks first. It removes what it made after success, failure and Ctrl-C,
and if it is killed, the nodes go by themselves after --timeout.

The report goes to standard output and has no detail of the account, so it can be pasted into a bug. The progress on
standard error may have such details. The exit code is 1 if a check fails.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd, &f) },
	}
	f.Add(cmd, "the namespace for the job, if not the context's")
	set := cmd.Flags()
	set.StringVar(&f.class, "class", "default", "the EFANodeClass to test")
	set.StringVar(&f.instanceType, "instance-type", "", "the type to launch, if not the cheapest")
	set.StringVar(&f.image, "image", defaultImage, "an image with sh and timeout, and with fi_pingpong on its PATH or in /opt/amazon/efa/bin")
	set.DurationVar(&f.timeout, "timeout", 20*time.Minute, "how long the job may take, from its creation")
	set.BoolVarP(&f.yes, "yes", "y", false, "do not ask before spending")
	return cmd
}

func run(cmd *cobra.Command, f *flags) error {
	ctx := cmd.Context()
	if f.timeout < time.Second {
		return fmt.Errorf("--timeout is %s; it must be at least 1s", f.timeout)
	}
	cluster, err := f.Connect()
	if err != nil {
		return err
	}
	session := account.Open(ctx, cluster, f.ClusterName)
	switch {
	case session.Settings.ObserveOnly:
		return errors.New("the controller only observes, so it would launch nothing; install the chart with observeOnly=false")
	case cluster.Controller(ctx) == live.ControllerNotRunning:
		return errors.New("the controller is not running; see `weft doctor`")
	case session.NoAccount != nil:
		return session.NoAccount
	}
	t := newTest(session, f, cmp.Or(f.Namespace, cluster.Namespace), cmd.ErrOrStderr())
	if err := t.choose(ctx); err != nil {
		return err
	}
	hourly := t.launch.HourlyCost()
	t.say("This launches %d x %s on demand, at $%.2f an hour together. The job ends within %s, which would cost $%.2f, and the nodes then shut down.",
		nodes, t.launch.Model.Type.Name, hourly, f.timeout, hourly*f.timeout.Hours())
	if !f.yes && !confirmed(ctx, cmd.InOrStdin(), cmd.ErrOrStderr()) {
		return errors.New("nothing was launched; answer yes, or give --yes")
	}

	// Neither a closed terminal nor a pipe whose reader has had the same Ctrl-C may stop the clean-up.
	signal.Ignore(syscall.SIGPIPE)
	// Under nohup the test goes on.
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	result := t.run(ctx)
	if err := f.Print(cmd.OutOrStdout(), result); err != nil {
		return err
	}
	if n := result.failures(); n > 0 {
		return exit.Finding(fmt.Sprintf("%d of %d checks did not pass", n, len(result.Checks)))
	}
	return nil
}

func confirmed(ctx context.Context, in io.Reader, out io.Writer) bool {
	fmt.Fprint(out, "Go ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return false
	case line := <-answer:
		return line == "y" || line == "yes"
	}
}

func (t *test) say(format string, args ...any) {
	fmt.Fprintln(t.progress, terminal.Printable(fmt.Sprintf(format, args...)))
}
