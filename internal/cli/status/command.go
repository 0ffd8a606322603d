// Package status is the command that shows gangs, pools and spend.
package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft-efa/weft/internal/cli/live"
)

const clearScreen = "\x1b[H\x1b[2J"

type options struct {
	live.Flags
	watch, everywhere bool
	interval          time.Duration
}

// Command returns `weft status`.
func Command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show gangs, pools and spend",
		Long: `Show each gang with its state and cost, the other pods that wait, each pool against its limits, and idle spend.

It needs only a kubeconfig. With AWS credentials as well, its reasons rest on the account's own offerings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.Add(cmd, "show only this namespace's gangs and pods")
	cmd.Flags().BoolVarP(&o.everywhere, "all-namespaces", "A", false, "show every namespace, which is the default")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing the status as it changes")
	cmd.Flags().DurationVar(&o.interval, "interval", 2*time.Second, "with --watch, the shortest pause between looks")
	return cmd
}

func (o *options) run(cmd *cobra.Command) error {
	if o.interval <= 0 {
		return fmt.Errorf("--interval is %s; it must be above 0", o.interval)
	}
	if o.everywhere {
		o.Namespace = ""
	}
	cluster, err := o.Connect()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	session := cluster.Open(ctx, o.ClusterName)
	var shown *status
	for {
		began := time.Now()
		current, err := o.read(ctx, session)
		switch {
		case o.watch && ctx.Err() != nil:
			return nil
		case err == nil:
			if err := o.show(cmd, current, shown); err != nil || !o.watch {
				return err
			}
			shown = current
		case shown == nil:
			return err
		default:
			live.PrintNotes(cmd.ErrOrStderr(), []string{fmt.Sprintf("trying again: %v", err)})
		}
		// Each look lists every pod, so a large cluster gets a longer rest.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(o.interval, 4*time.Since(began))):
		}
	}
}

func (o *options) read(ctx context.Context, session *live.Session) (*status, error) {
	round, err := session.Round(ctx)
	if err != nil {
		return nil, err
	}
	s := summarize(round, session.Controller(ctx), o.Namespace)
	s.Notes = session.Notes(s.Controller)
	return s, nil
}

// show redraws a terminal every time. Elsewhere it prints only what is news.
func (o *options) show(cmd *cobra.Command, current, shown *status) error {
	out := cmd.OutOrStdout()
	redraw := o.watch && o.Interactive(out)
	if redraw {
		fmt.Fprint(out, clearScreen)
	} else if shown != nil && current.same(shown) {
		return nil
	}
	if redraw || shown == nil || !slices.Equal(current.Notes, shown.Notes) {
		live.PrintNotes(cmd.ErrOrStderr(), current.Notes)
	}
	return o.Print(out, current)
}
