// Package e2e tests the main job and the command line, from a pending pod to a terminated instance, in the sandbox.
package e2e

import (
	"os"
	"testing"

	"github.com/weft-efa/weft/test/harness"
)

var suite harness.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
