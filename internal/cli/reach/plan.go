package reach

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

func (r report) writePlan(p *term.Page) {
	p.Heading("1. Cut access. Until then, the client can read whatever you rotate")
	for _, access := range r.Plan.Access {
		p.Line("  %s%s", access.Quarantine, map[bool]string{true: "  # done"}[access.Quarantined])
	}
	p.Line("  Then restart both API servers, to end open watches. With only the guard, reads go on: the swap stops them.")
	for _, access := range r.Plan.Access {
		writeAccess(p, access)
	}
	if len(r.Plan.OtherTokens) > 0 {
		p.Line("  Further bootstrap tokens. The client may have made them, so delete all that you cannot account for:")
		r.writeCredentials(p, r.Plan.OtherTokens, func(*query.Credential) string { return "" })
	}

	p.Heading("2. Rotate shared credentials and the landscape's own, the most widely shared first: %d", len(r.Plan.Shared))
	r.writeCredentials(p, r.Plan.Shared, func(c *query.Credential) string {
		text := words.Counted(len(c.Seeds), "seed")
		if c.Copied {
			return text + ", by a copy in each one's namespace"
		}
		return text + words.OrElse(c.Owner, ", owner ", "")
	})

	p.Heading("3. Have tenants rotate their credentials: %s", words.Counted(len(r.Plan.Projects), "project"))
	for _, project := range r.Plan.Projects {
		p.Line("  Project %s, owner %s", cmp.Or(project.Project, "of "+project.Namespace), cmp.Or(project.Owner, "not known"))
		r.writeCredentials(p, project.Credentials, func(*query.Credential) string { return "" })
	}

	p.Heading("4. Rotate each Shoot's keys, once its control plane is on a sound seed: %s",
		words.Counted(len(r.Plan.Shoots), "Shoot"))
	for _, shoot := range r.Plan.Shoots {
		var used []string
		for _, c := range shoot.Credentials {
			if c.Use != nil {
				used = append(used, c.Name+" "+mark(c))
			}
		}
		p.Line("  kubectl -n %s annotate shoot %s gardener.cloud/operation=%s%s", words.Quote(shoot.Namespace),
			words.Quote(shoot.Name), shoot.Operation, words.OrElse(strings.Join(used, "; "), "  # ", ""))
	}
	if len(r.Plan.Shoots) > 0 {
		p.Line("  The old keys stay valid until you follow with rotate-credentials-complete, and the old SSH key until a " +
			"further rotate-ssh-keypair.")
	}
}

func writeAccess(p *term.Page, access query.Access) {
	p.Line("  %s", query.Describe(access.Client))
	p.Line("    The certificate of %s cannot be revoked: keep the label until the garden's client CA is rotated.",
		access.User)
	remove := func(v graph.Vertex) {
		p.Line("    kubectl -n %s delete %s %s --ignore-not-found", words.Quote(v.Namespace), strings.ToLower(v.Kind),
			words.Quote(v.Name))
	}
	var own []string
	namespace := gardener.SeedNamespacePrefix + access.Client.Name
	for _, v := range slices.Concat(access.BootstrapTokens, access.ServiceAccounts) {
		if v.Namespace == namespace {
			own = append(own, v.Name)
		} else {
			remove(v)
		}
	}
	if access.Client.Kind == gardener.Seeds.Kind { // all, since the client can add some
		p.Line("    kubectl -n %s delete serviceaccounts --all  # ends their tokens%s", words.Quote(namespace),
			words.OrElse(strings.Join(own, ", "), ": ", ""))
	}
}

func (r report) writeCredentials(p *term.Page, credentials []*query.Credential, about func(*query.Credential) string) {
	var rows [][]string
	for _, c := range credentials {
		may := ""
		switch {
		case c.Outside:
			may = "OUTSIDE its present reach"
		case c.Kind == gardener.WorkloadIdentities.Kind:
			may = "its tokens stay valid until they expire"
		case slices.Contains(c.Verbs, "update"):
			may = "may be changed too"
		case len(c.Verbs) > 0:
			may = "may only be read"
		}
		facts := slices.DeleteFunc([]string{about(c), may, r.describeUse(c)}, func(fact string) bool { return fact == "" })
		rows = append(rows, []string{"  " + query.Describe(c.Vertex), strings.Join(facts, "; ")})
	}
	p.Table(rows)
}

func (r report) describeUse(c *query.Credential) string {
	switch {
	case r.AuditLog == nil:
		return ""
	case c.Use == nil && slices.Contains(r.AuditLog.NotLogged, auditlog.SecretReads):
		return "reads were not logged"
	case c.Use == nil:
		return "not in the audit log"
	}
	return mark(c) + " (" + strings.Join(c.Use.Verbs, ", ") + "), last at " + c.Use.Last.Format(time.RFC3339)
}

// mark says READ for a WorkloadIdentity, although its token is fetched with the verb create.
func mark(c *query.Credential) string {
	if c.Use.Wrote && c.Kind != gardener.WorkloadIdentities.Kind {
		return "WRITTEN"
	}
	return "READ"
}
