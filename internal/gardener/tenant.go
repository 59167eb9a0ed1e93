package gardener

// Tenant names whom a request's work is charged to: the client if the user is one, else the namespace, and for a
// cluster-scoped object the user, or a ServiceAccount's own namespace.
func Tenant(user string, groups []string, namespace string) string {
	if client, isClient := SeedClient(user, groups); isClient {
		return "seed " + client.Name
	}
	if client, isClient := ShootClient(user, groups); isClient {
		if client.Role != Extension {
			return "shoot " + client.String()
		}
		namespace = client.Namespace // a project's members can create any number of such ServiceAccounts
	}
	if namespace != "" {
		return "namespace " + namespace
	}
	if account, isAccount := cutPair(user, ServiceAccountPrefix); isAccount {
		return "namespace " + account.Namespace
	}
	return "user " + user
}
