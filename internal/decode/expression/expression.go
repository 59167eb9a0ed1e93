// Package expression compiles the CEL expressions of a tenant's document within a budget.
package expression

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
	authentication "k8s.io/apiserver/pkg/authentication/cel"
	authorization "k8s.io/apiserver/pkg/authorization/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"example.com/garden-admission/internal/decode"
)

// A CEL environment takes megabytes, which a garden without such documents need not spend.
var (
	base = sync.OnceValue(func() *environment.EnvSet {
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	})
	forAuthentication = sync.OnceValue(func() authentication.Compiler { return authentication.NewCompiler(base()) })
	forAuthorization  = sync.OnceValue(func() authorization.Compiler { return authorization.NewCompiler(base()) })
)

const overBudget = "the document's CEL expressions, up to this one, are past the limit of about a second's " +
	"compiling; " +
	"use fewer or shorter ones, with fewer lists, maps and regular expressions in each"

// Validate runs one document's validation in its tenant's slot, and gives its mistakes as one error.
// It gives decode.ErrBusy if the context ends first.
func Validate(ctx context.Context, validate func(*Compiler) field.ErrorList) error {
	return decode.InSlot(ctx, decode.LargestDocument, func() error {
		errs := validate(&Compiler{ctx: ctx, budget: documentBudget})
		if ctx.Err() != nil {
			return decode.ErrBusy
		}
		if i := slices.IndexFunc(errs, func(err *field.Error) bool { return err.Detail == overBudget }); i >= 0 {
			return decode.PastLimit(decode.Mistakes(errs[:i+1]).Error()) // the rest was not compiled
		}
		return decode.Mistakes(errs)
	})
}

// Compiler is Kubernetes' compiler for authentication and for authorization. Its results hold no program.
type Compiler struct {
	ctx    context.Context
	budget budget
}

// CompileClaimsExpression implements Kubernetes' interface.
func (c *Compiler) CompileClaimsExpression(e authentication.ExpressionAccessor) (authentication.CompilationResult,
	error) {
	result, err := compile(c, e, forAuthentication().CompileClaimsExpression)
	result.Program = nil
	return result, err
}

// CompileUserExpression implements Kubernetes' interface.
func (c *Compiler) CompileUserExpression(e authentication.ExpressionAccessor) (authentication.CompilationResult,
	error) {
	result, err := compile(c, e, forAuthentication().CompileUserExpression)
	result.Program = nil
	return result, err
}

// CompileCELExpression implements Kubernetes' interface.
func (c *Compiler) CompileCELExpression(e authorization.ExpressionAccessor) (authorization.CompilationResult, error) {
	result, err := compile(c, e, forAuthorization().CompileCELExpression)
	result.Program = nil
	return result, err
}

func compile[E interface{ GetExpression() string }, R any](c *Compiler, e E, library func(E) (R, error)) (R, error) {
	var none R
	if err := c.ctx.Err(); err != nil {
		return none, err
	}
	if refusal := c.budget.charge(e.GetExpression()); refusal != "" {
		return none, &apiservercel.Error{Type: apiservercel.ErrorTypeInvalid, Detail: refusal}
	}
	result, err := library(e)
	if err != nil {
		c.budget.spend(float64(len(err.Error())) * perErrorByte)
	}
	return result, err
}
