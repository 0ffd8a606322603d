// Package terminal makes text safe to print.
package terminal

import (
	"strings"
	"unicode"
)

// Printable keeps text from a manifest or a cluster from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
