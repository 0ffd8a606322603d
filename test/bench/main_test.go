// Package bench measures bin/weft: its plans offline, and the running controller in the sandbox.
package bench

import (
	"os"
	"testing"

	"github.com/weft-efa/weft/test/harness"
)

var suite harness.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
