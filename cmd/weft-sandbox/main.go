// Command weft-sandbox runs Weft on one machine, with no AWS account and no containers.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() { os.Exit(run()) }

// run returns the exit code: 0 for success, 1 for a failure, and 2 for bad usage.
func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	root := &cobra.Command{
		Use:           "weft-sandbox",
		Short:         "Run Weft on a real control plane, with simulated AWS and simulated nodes",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(upCommand(), controllerCommand(), instancesCommand(), injectCommand(), scenarioCommand(), demoCommand())
	code := 2
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateRequiredFlags()
		if err == nil {
			code = 1
		}
		return err
	}
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "weft-sandbox:", err)
		return code
	}
	return 0
}

func addDirFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "dir", "", "the sandbox's directory (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
}
