package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-efa/weft/internal/sandbox/awssim/wildcard"
)

type condition struct {
	key    string
	values []string
	// compare is nil for the operator Null.
	compare                            func(want, got string) bool
	negated, ifExists, forAll, forSome bool
}

func newCondition(operator, key string, values []string) (condition, error) {
	c := condition{key: key, values: values}
	name := operator
	name, c.forAll = strings.CutPrefix(name, "ForAllValues:")
	name, c.forSome = strings.CutPrefix(name, "ForAnyValue:")
	name, c.ifExists = strings.CutSuffix(name, "IfExists")
	c.negated = strings.Contains(name, "Not")
	switch name {
	case "StringEquals", "StringNotEquals":
		c.compare = func(want, got string) bool { return want == got }
	case "StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", "Bool":
		c.compare = strings.EqualFold
	case "StringLike", "StringNotLike", "ArnLike", "ArnNotLike", "ArnEquals", "ArnNotEquals":
		c.compare = wildcard.Match
	case "Null":
	default:
		return c, fmt.Errorf("the condition operator %s is not simulated", operator)
	}
	return c, nil
}

func (c condition) holds(context map[string][]string) bool {
	var given []string
	for key, values := range context {
		if strings.EqualFold(key, c.key) {
			given = values
		}
	}
	switch {
	case c.compare == nil:
		return slices.Contains(c.values, strconv.FormatBool(len(given) == 0))
	case len(given) == 0:
		return c.ifExists || c.forAll || c.negated && !c.forSome
	case c.forAll:
		return !slices.ContainsFunc(given, func(got string) bool { return !c.accepts(got) })
	default:
		return slices.ContainsFunc(given, c.accepts)
	}
}

func (c condition) accepts(got string) bool {
	return slices.ContainsFunc(c.values, func(want string) bool { return c.compare(want, got) }) != c.negated
}
