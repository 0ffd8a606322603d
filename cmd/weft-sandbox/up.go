package main

import (
	"github.com/spf13/cobra"

	"github.com/weft-efa/weft/internal/sandbox"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

func upCommand() *cobra.Command {
	options := sandbox.Options{Scenario: scenario.Default()}
	var scenarioFile string
	cmd := &cobra.Command{
		Use:   "up --dir DIR",
		Short: "Run a sandbox in the foreground; DIR/env appears when it is ready",
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) (err error) {
			if scenarioFile != "" {
				options.Scenario, err = scenario.Load(scenarioFile)
			}
			return err
		}),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			options.Progress = cmd.ErrOrStderr()
			box, err := sandbox.Up(ctx, options)
			if err != nil {
				if ctx.Err() != nil {
					return nil
				}
				return err
			}
			defer box.Stop()
			cmd.PrintErrf("Ready. Ctrl-C stops it. In another shell:\n\n  . %s\n\n", box.Dir.Env())
			select {
			case <-ctx.Done():
				return nil
			case err := <-box.Failed():
				return err
			}
		},
	}
	addDirFlag(cmd, &options.Dir)
	cmd.Flags().StringVar(&scenarioFile, "scenario", "", "a YAML or JSON file of timings, capacity and faults")
	cmd.Flags().BoolVar(&options.NoController, "no-controller", false, "leave the controller to weft-sandbox controller")
	cmd.Flags().StringArrayVar(&options.ChartValues, "set", nil, "set a value of the chart, as in helm --set")
	return cmd
}
