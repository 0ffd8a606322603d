// Package policy evaluates an IAM identity policy.
package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-efa/weft/internal/sandbox/awssim/wildcard"
)

// Access is one action on one resource. A call can need many.
type Access struct {
	Action   string // such as ec2:CreateTags
	Resource string // an ARN, or * for an action that takes no resource
	// Context holds the values of condition keys. Keys compare without regard to case.
	Context map[string][]string
}

// Policy is a parsed policy document.
type Policy struct {
	statements []statement
}

type statement struct {
	Sid, Effect                              string
	Action, NotAction, Resource, NotResource oneOrMany[scalar]
	Condition                                map[string]map[string]oneOrMany[scalar]

	conditions []condition
}

// Parse reads a policy document, and refuses what it could not evaluate.
func Parse(document []byte) (*Policy, error) {
	var doc struct {
		Version, ID string
		Statement   oneOrMany[statement]
	}
	if err := decodeStrictly(document, &doc); err != nil {
		return nil, err
	}
	if len(doc.Statement) == 0 {
		return nil, errors.New("the policy has no Statement")
	}
	for i := range doc.Statement {
		if err := doc.Statement[i].compile(); err != nil {
			return nil, fmt.Errorf("statement %d: %w", i, err)
		}
	}
	return &Policy{statements: doc.Statement}, nil
}

func (s *statement) compile() error {
	switch {
	case s.Effect != "Allow" && s.Effect != "Deny":
		return fmt.Errorf("the Effect %q is neither Allow nor Deny", s.Effect)
	case (s.Action == nil) == (s.NotAction == nil):
		return errors.New("needs either Action or NotAction")
	case (s.Resource == nil) == (s.NotResource == nil):
		return errors.New("needs either Resource or NotResource")
	}
	for operator, keys := range s.Condition {
		for key, values := range keys {
			c, err := newCondition(operator, key, texts(values))
			if err != nil {
				return err
			}
			s.conditions = append(s.conditions, c)
		}
	}
	return nil
}

// Allows tells whether some statement allows the access and none denies it.
func (p *Policy) Allows(a Access) bool {
	allowed := false
	for _, s := range p.statements {
		if !s.applies(a) {
			continue
		}
		if s.Effect == "Deny" {
			return false
		}
		allowed = true
	}
	return allowed
}

func (s *statement) applies(a Access) bool {
	actions := texts(slices.Concat(s.Action, s.NotAction))
	for i := range actions {
		actions[i] = strings.ToLower(actions[i])
	}
	return wildcard.Any(actions, strings.ToLower(a.Action)) == (s.Action != nil) &&
		wildcard.Any(texts(slices.Concat(s.Resource, s.NotResource)), a.Resource) == (s.Resource != nil) &&
		!slices.ContainsFunc(s.conditions, func(c condition) bool { return !c.holds(a.Context) })
}

// oneOrMany is a JSON list whose brackets may be left out around a single member.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return decodeStrictly(data, (*[]T)(l))
}

// scalar is a string, or a bare boolean or number taken as one.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"{[`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func texts(scalars []scalar) []string {
	out := make([]string, len(scalars))
	for i, s := range scalars {
		out[i] = string(s)
	}
	return out
}

func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
