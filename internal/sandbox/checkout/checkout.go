// Package checkout locates the source tree that the sandbox runs from, and the programs in its bin directory.
package checkout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root is the top directory of a checkout.
type Root string

// Find looks for a checkout above the working directory, then above the running program.
func Find() (Root, error) {
	for _, start := range []func() (string, error){os.Getwd, os.Executable} {
		dir, err := start()
		if err != nil {
			continue
		}
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(Root(dir).Chart(), "Chart.yaml")); err == nil {
				return Root(dir), nil
			}
		}
	}
	return "", errors.New("the sandbox runs from a checkout of Weft, and no directory above this one holds charts/weft")
}

// Chart returns the directory of the Helm chart.
func (r Root) Chart() string { return filepath.Join(string(r), "charts", "weft") }

// Bin returns the directory of the programs.
func (r Root) Bin() string { return filepath.Join(string(r), "bin") }

// Program returns the path of a program in Bin, or an error that says how to get it.
func (r Root) Program(name string) (string, error) {
	path := filepath.Join(r.Bin(), name)
	if _, err := os.Stat(path); err != nil {
		target := "tools"
		if name == "weft" || name == "weft-sandbox" {
			target = "build"
		}
		return "", fmt.Errorf("%s is missing: run make %s", path, target)
	}
	return path, nil
}
