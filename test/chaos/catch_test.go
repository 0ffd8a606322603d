//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	h "github.com/weft-efa/weft/test/harness"
)

func TestCheckerCatchesMutants(t *testing.T) {
	sideBySide(mutants, func(suite *h.Suite, m mutant) {
		t.Run(m.name, func(t *testing.T) {
			binary := m.build(t)
			for _, seed := range m.seeds() {
				var broken *violation
				t.Run(fmt.Sprint(seed), func(t *testing.T) { broken = newRun(t, suite, binary).play(schedule(seed)) })
				if broken != nil {
					t.Logf("without the %s, seed %d: %v", m.name, seed, broken)
				}
				if broken != nil && broken.rule == m.breaks {
					return
				}
			}
			t.Errorf("without the %s, no seed broke the rule that %s", m.name, m.breaks)
		})
	})
}

// build compiles the controller with the edits laid over its source, and returns the binary.
func (m mutant) build(t *testing.T) string {
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replaced := map[string]string{}
	for i, e := range m.edits {
		path, text := e.apply(t)
		replaced[path] = write(fmt.Sprint(i, ".go"), []byte(text))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(dir, "weft")
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", write("overlay.json", overlay), "-o", binary, "github.com/weft-efa/weft/cmd/weft")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the mutant: %v\n%s", err, output)
	}
	return binary
}
