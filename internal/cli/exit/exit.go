// Package exit maps a command's error to its exit code.
package exit

import "errors"

// Finding is the error of a command that ran well and found something wrong, such as a pod that cannot be placed.
type Finding string

func (f Finding) Error() string { return string(f) }

// Code is 0 for no error, 1 for a Finding, and 2 for bad input, bad usage and everything else.
func Code(err error) int {
	var finding Finding
	switch {
	case err == nil:
		return 0
	case errors.As(err, &finding):
		return 1
	}
	return 2
}
