package policy

import (
	"strings"
	"testing"
)

func allows(t *testing.T, statements string) bool {
	t.Helper()
	p, err := Parse([]byte(`{"Version": "2012-10-17", "Statement": ` + statements + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return p.Allows(Access{Action: "ec2:CreateTags", Resource: "arn:aws:ec2:us-east-1:1:instance/i-1", Context: map[string][]string{
		"aws:TagKeys": {"owner", "Name"}, "aws:RequestTag/owner": {"me"},
	}})
}

func TestStatements(t *testing.T) {
	const all = `{"Effect": "Allow", "Action": "*", "Resource": "*"}`
	for statements, want := range map[string]bool{
		all: true,
		`{"Effect": "Allow", "Action": "EC2:create*", "Resource": ["arn:aws:ec2:*:instance/*"]}`: true,
		`{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "arn:aws:ec2:*:volume/*"}`:  false,
		`{"Effect": "Allow", "NotAction": "ec2:*", "Resource": "*"}`:                             false,
		`[` + all + `, {"Effect": "Deny", "Action": "*", "NotResource": "*/i-2"}]`:               false,
	} {
		if got := allows(t, statements); got != want {
			t.Errorf("%s: allowed = %t", statements, got)
		}
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]bool{
		`"StringEquals": {"AWS:requesttag/owner": ["you", "me"]}`:                 true,
		`"StringEquals": {"aws:RequestTag/owner": "me", "aws:RequestTag/x": "y"}`: false,
		`"StringEqualsIfExists": {"aws:RequestTag/x": "y"}`:                       true,
		`"StringEqualsIfExists": {"aws:RequestTag/owner": "you"}`:                 false,
		`"StringNotEquals": {"aws:RequestTag/x": "y"}`:                            true,
		`"StringNotLike": {"aws:RequestTag/owner": "m*"}`:                         false,
		`"StringLike": {"aws:RequestTag/x": "*"}`:                                 false,
		`"Null": {"aws:RequestTag/owner": false}`:                                 true,
		`"Null": {"aws:RequestTag/x": "false"}`:                                   false,
		`"ForAllValues:StringEquals": {"aws:TagKeys": ["owner"]}`:                 false,
		`"ForAllValues:StringLike": {"aws:TagKeys": ["own*", "Name"]}`:            true,
		`"ForAllValues:StringEquals": {"absent": "x"}`:                            true,
		`"ForAnyValue:StringEquals": {"aws:TagKeys": "Name"}`:                     true,
		`"ForAnyValue:StringNotEquals": {"absent": "x"}`:                          false,
	} {
		if got := allows(t, `{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {`+condition+`}}`); got != want {
			t.Errorf("%s: allowed = %t", condition, got)
		}
	}
}

func TestParseRefusesWhatItCannotEvaluate(t *testing.T) {
	for statement, want := range map[string]string{
		`[]`: "no Statement",
		`{"Effect": "allow", "Action": "*", "Resource": "*"}`:                                            "Effect",
		`{"Effect": "Allow", "Action": "*"}`:                                                             "Resource",
		`{"Effect": "Allow", "Actions": "*", "Resource": "*"}`:                                           "Actions",
		`{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {"DateLessThan": {"k": "v"}}}`: "DateLessThan",
	} {
		if _, err := Parse([]byte(`{"Statement": ` + statement + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", statement, err, want)
		}
	}
}
