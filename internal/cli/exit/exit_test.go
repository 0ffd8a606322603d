package exit_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weft-efa/weft/internal/cli/exit"
)

func TestCode(t *testing.T) {
	for want, err := range []error{nil, fmt.Errorf("checking: %w", exit.Finding("a check failed")), errors.New("no such file")} {
		if got := exit.Code(err); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
}
