//go:build conformance

// Package monitoring_test checks the chart's alerts and dashboard with Prometheus's own programs.
package monitoring_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/weft-efa/weft/test/harness"
)

const root = "../.."

var suite harness.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return output
}

// tool returns the path of a program, which it installs if need be.
func tool(t *testing.T, name string) string {
	t.Helper()
	run(t, filepath.Join(root, "hack", "tools.sh"), name)
	return filepath.Join(root, "bin", name)
}

func templateArgs(template, values string) []string {
	return []string{
		"template", "weft", filepath.Join(root, "charts", "weft"),
		"--show-only", "templates/" + template, "--set", "clusterName=example," + values,
	}
}

// render decodes what one of the chart's templates gives.
func render[T any](t *testing.T, template, values string) (object T) {
	t.Helper()
	must(t, yaml.Unmarshal(run(t, tool(t, "helm"), templateArgs(template, values)...), &object))
	return object
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}
