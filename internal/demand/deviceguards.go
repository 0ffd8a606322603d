package demand

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/dynamic-resource-allocation/cel"
)

// guardedKeys returns the domains, attributes and capacities that a valid selector reads in a way that does not fail on a
// device without them.
func guardedKeys(selector cel.CompilationResult) (keys []string) {
	checked, _ := selector.Environment.Compile(selector.Expression)
	tree := checked.NativeRep()
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		from, key, guarded := lookupOf(e)
		if from == nil || from.Kind() == ast.MapKind {
			return
		}
		t := tree.GetType(from.ID())
		// Any look-up in an optional value is optional too.
		if t.TypeName() == types.OptionalType.TypeName() {
			t, guarded = t.Parameters()[0], true
		}
		if guarded && t.Kind() == types.MapKind {
			keys = append(keys, key)
		}
	}))
	return keys
}

// lookupOf takes apart an expression that looks a key up. For any other, from is nil.
func lookupOf(e ast.Expr) (from ast.Expr, key string, guarded bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), e.AsSelect().IsTestOnly()
	}
	if e.Kind() == ast.ComprehensionKind {
		return e.AsComprehension().IterRange(), "any name", true
	}
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return call.Args()[0], keyText(call.Args()[1]), call.FunctionName() != operators.Index
	case operators.In:
		return call.Args()[1], keyText(call.Args()[0]), true
	}
	return nil, "", false
}

func keyText(e ast.Expr) string {
	if text, ok := e.AsLiteral().(types.String); ok {
		return string(text)
	}
	return "a computed name"
}
