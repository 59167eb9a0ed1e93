// Package explain is the command that says why a client is allowed or refused something.
package explain

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/fields"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

func Command() *cobra.Command {
	var (
		garden origin.Origin
		action query.Action
		line   string
	)
	command := &cobra.Command{
		Use:   "explain (VERB RESOURCE [NAME] | --error TEXT)",
		Short: "Say why a request is allowed or refused",
		Long: "Gives the verdict, the rule, and the path of objects that leads to the client, or where it ends.\n" +
			"For a write it adds the restriction's verdict, and on a live garden that of RBAC.\n" +
			"Exits with 0 if allowed, 1 if refused, and 2 if it cannot answer.",
		Example: term.Examples(
			"explain get secret aws-credentials -n garden-shop --seed aws-eu --sample",
			"explain create secret checkout.monitoring -n garden-shop --seed gcp-us --sample",
			"explain list shoots -l name.seed.gardener.cloud/aws-eu=true --seed aws-eu --sample",
			`explain --sample --error 'secrets "aws-credentials" is forbidden: User "gardener.cloud:system:seed:gcp-us" `+
				`cannot get resource "secrets" in API group "" in the namespace "garden-shop"'`,
		),
	}
	command.Flags().StringVar(&line, "error", "",
		"the `TEXT` of a refusal, from kubectl or a client's or the server's log; - reads standard input")
	garden.AddActionFlags(command, &action)
	garden.AddAskerFlags(command)
	garden.AddFlags(command)
	term.Answer(command, func(ctx context.Context, arguments []string) (term.Report, error) {
		r, err := read(&garden, action, arguments, line)
		if err != nil {
			return nil, err
		}
		if r.question == nil || r.admission != nil && !query.IsClient(r.question.Identity) {
			return quote(r), nil // which needs no garden, so that a project member can ask
		}
		garden.Asker = origin.Asker{} // Verify looks at the whole question, whoever named the user
		ev, err := garden.Evaluator(ctx, line)
		if err == nil {
			err = garden.Verify(ctx, ev, *r.question, line != "")
		}
		if err != nil {
			return nil, err
		}
		e, err := ev.Explain(ctx, *r.question)
		switch {
		case err != nil:
			return nil, err
		case r.admission != nil && e.Allowed:
			return quote(r, "By its name alone the write is allowed now: the object's content was refused, "+
				"or the garden has changed."), nil
		case r.assumed != "":
			e.Caveats = slices.Insert(e.Caveats, 0, r.assumed)
		}
		return report{e}, nil
	})
	return command
}

const longestLog = 16 << 20

// read takes the question from the arguments or from --error, to which flags add selectors and the user's true groups.
func read(garden *origin.Origin, flags query.Action, arguments []string, text string) (refusal, error) {
	asker := garden.Asker
	if text == "" {
		action, err := garden.Action(flags, arguments)
		who, whoErr := asker.Required()
		return refusal{question: &query.Question{Identity: who, Action: action}}, cmp.Or(err, whoErr)
	}
	if len(arguments) > 0 || flags.Namespace != "" || flags.Subresource != "" {
		return refusal{}, errors.New(
			"--error holds the whole request, so it takes no arguments, -n or --subresource; is the text in single quotes?")
	}
	if text == "-" {
		all, err := io.ReadAll(io.LimitReader(garden.Stdin, longestLog))
		if err != nil {
			return refusal{}, err
		}
		text = string(all)
	}
	r, err := parseRefusal(text)
	q := r.question
	if err != nil || q == nil {
		return r, err
	}
	q.LabelSelector = cmp.Or(flags.LabelSelector, q.LabelSelector)
	q.FieldSelector = cmp.Or(flags.FieldSelector, q.FieldSelector)
	if q.IsListing() && q.Name != "" && !strings.Contains(q.FieldSelector, query.NameField) {
		// The text names an object only because the request selected it.
		q.FieldSelector = query.NameField + "=" + fields.EscapeValue(q.Name) + words.OrElse(q.FieldSelector, ",", "")
	}
	q.Action, err = q.Resolve(garden.Exact)
	if asker.User == "" && len(asker.Groups) > 0 {
		asker.User = q.User
	}
	who, whoErr := asker.Identity()
	q.Identity = *cmp.Or(who, &q.Identity)
	return r, cmp.Or(err, whoErr)
}

// quote explains a refusal by admission that cannot be tried again.
func quote(r refusal, caveats ...string) report {
	e := &query.Explanation{Message: r.admission.Message}
	e.Question = *cmp.Or(r.question, &query.Question{})
	e.Grounds = query.Grounds{Reason: r.admission.Reason, Admission: r.admission,
		Rule: "the admission endpoint " + r.admission.Endpoint + ", which docs/endpoints.md describes"}
	e.Caveats = slices.Insert(caveats, 0, "This is the text's own verdict. It holds no object that could be tried again.")
	e.Hints = []string{"RBAC cannot overrule admission. Change the object, and try it with: check -f FILE",
		"For a client's write, add --seed or --shoot."}
	if name, isRule := strings.CutPrefix(e.Reason, endpoints.HardeningPrefix); isRule &&
		slices.Contains(hardening.Names(), hardening.Rule(name)) {
		e.Hints = slices.Insert(e.Hints, 0, "The rule "+name+" prevents: "+hardening.Rule(name).Prevents()+".")
	} else if e.Reason == rule.Quarantined {
		e.Hints = []string{"A client is in quarantine while its Namespace has the label " + gardener.QuarantineLabel +
			". The command status lists such clients."}
	}
	return report{e}
}
