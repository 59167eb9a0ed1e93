package demo

import (
	"encoding/json"
	"maps"
	"strings"

	"example.com/garden-admission/internal/gardener"
)

type example struct{ title, body string }

type object = map[string]any

type user struct {
	Name   string   `json:"username"`
	Groups []string `json:"groups,omitempty"`
}

var (
	member      = user{Name: "member@example.org"}
	euGardenlet = user{gardener.SeedUserPrefix + "aws-eu", []string{gardener.SeedsGroup}}
	usGardenlet = user{gardener.SeedUserPrefix + "gcp-us", []string{gardener.SeedsGroup}}
	edgeAgent   = user{gardener.ShootUserPrefix + "garden-shop:edge", []string{gardener.ShootsGroup}}
)

const shop = "garden-shop"

// examples has an allowed and a refused request for each endpoint, on the sample garden.
var examples = []struct {
	path             string
	allowed, refused example
}{
	{"/webhooks/auth/seed",
		euGardenlet.reads("aws-eu reads its Shoot's credentials", shop, "aws-credentials"),
		usGardenlet.reads("gcp-us reads the same", shop, "aws-credentials")},
	{"/webhooks/auth/shoot",
		edgeAgent.reads("a self-hosted shoot reads its Secret", shop, "edge-credentials"),
		edgeAgent.reads("it reads a sibling's", shop, "aws-credentials")},
	{"/webhooks/validate-namespace-deletion",
		member.sends("delete a namespace without a project", "DELETE", gardener.Namespaces, "", "garden-retired", nil),
		member.sends("delete a project's namespace", "DELETE", gardener.Namespaces, "", shop, nil)},
	{"/webhooks/validate-kubeconfig-secrets",
		member.sends("a kubeconfig with a token", "CREATE", gardener.Secrets, shop, "access",
			kubeconfigWith("token: made-up")),
		member.sends("a kubeconfig that runs a program", "CREATE", gardener.Secrets, shop, "access",
			kubeconfigWith("exec: {command: sh}"))},
	{"/webhooks/admission/validate-internal-domain",
		member.sends("delete an unused internal domain", "DELETE", gardener.Secrets, "seed-spare",
			"internal-domain", nil),
		member.sends("delete one that shoots use", "DELETE", gardener.Secrets, "garden", "internal-domain",
			nil)},
	{"/webhooks/audit-policies",
		member.sends("a Shoot with a valid audit policy", "CREATE", gardener.Shoots, shop, "new", auditing("audit-policy")),
		member.sends("one whose policy has an unknown level", "CREATE", gardener.Shoots, shop, "new",
			auditing("drafts"))},
	{"/webhooks/authentication-configuration",
		member.sends("a Shoot with valid authentication", "CREATE", gardener.Shoots, shop, "new",
			authenticating("authentication")),
		member.sends("one whose ConfigMap is missing", "CREATE", gardener.Shoots, shop, "new",
			authenticating("misspelt"))},
	{"/webhooks/authorization-configuration",
		member.sends("a Shoot's authorizer with a kubeconfig", "CREATE", gardener.Shoots, shop, "new",
			authorizing("policy-engine")),
		member.sends("one without", "CREATE", gardener.Shoots, shop, "new", authorizing("other"))},
	{"/webhooks/validate-shoot-kubeconfig-secret-ref",
		member.sends("empty a Secret that no Shoot uses", "UPDATE", gardener.Secrets, shop, "unused", nil),
		member.sends("empty an authorizer's kubeconfig", "UPDATE", gardener.Secrets, shop, "policy-engine", nil,
			kubeconfigWith("token: made-up"))},
	{"/webhooks/update-restriction",
		euGardenlet.sends("a gardenlet edits a restricted Secret", "UPDATE", gardener.Secrets, shop, "checkout.ca-cluster",
			nil),
		member.sends("a project member does", "UPDATE", gardener.Secrets, shop, "checkout.ca-cluster", nil)},
	{"/webhooks/validate-resource-size",
		member.sends("a ConfigMap within 128 bytes", "CREATE", gardener.ConfigMaps, shop, "notes",
			object{"data": object{"text": "short"}}),
		member.sends("a larger one", "CREATE", gardener.ConfigMaps, shop, "notes",
			object{"data": object{"text": strings.Repeat("long ", 16)}})},
	{"/webhooks/admission/seedrestriction",
		euGardenlet.sends("aws-eu creates a Secret for its Shoot", "CREATE", gardener.Secrets, shop, "checkout.monitoring",
			nil),
		usGardenlet.sends("gcp-us does, for the same Shoot", "CREATE", gardener.Secrets, shop, "checkout.monitoring", nil)},
	{"/webhooks/admission/shootrestriction",
		edgeAgent.sends("a self-hosted shoot creates its Secret", "CREATE", gardener.Secrets, shop, "edge.monitoring",
			nil),
		edgeAgent.sends("it creates a sibling's", "CREATE", gardener.Secrets, shop, "checkout.monitoring", nil)},
	{"/webhooks/sync-provider-secret-labels",
		member.sends("credentials get their provider's label", "CREATE", gardener.Secrets, shop,
			"aws-credentials", nil),
		member.sends("a ConfigMap sent for that label", "CREATE", gardener.ConfigMaps, shop, "notes", nil)},
	{"/webhooks/admission/shootserviceaccounts",
		edgeAgent.sends("a shoot adds its extension's account", "CREATE", gardener.ServiceAccounts, shop,
			"extension-shoot--edge--dns", nil),
		member.sends("a project member does", "CREATE", gardener.ServiceAccounts, shop, "extension-shoot--edge--dns", nil)},
	{"/webhooks/finalizer-restriction",
		euGardenlet.sends("a gardenlet sets Gardener's finalizer", "CREATE", gardener.Secrets, shop, "held", finalized),
		member.sends("a project member does", "CREATE", gardener.Secrets, shop, "held", finalized)},
	{"/webhooks/admission/clientwrites",
		euGardenlet.sends("aws-eu rotates its Shoot's key", "UPDATE", gardener.Secrets, shop, "checkout.ssh-keypair",
			object{"data": object{"key": "bmV3"}}, nil),
		euGardenlet.sends("it overwrites the cloud credentials", "UPDATE",
			gardener.Secrets, shop, "aws-credentials", object{"data": object{"key": "bmV3"}}, nil)},
}

// sends takes the fields of the object, and then those of the old object if they differ.
func (u user) sends(title, operation string, resource *gardener.Resource, namespace, name string,
	fields ...object) example {
	subject := func(fields object) object {
		whole := object{"metadata": object{"namespace": namespace, "name": name}}
		maps.Copy(whole, fields)
		return whole
	}
	request := object{
		"uid": "1", "operation": operation, "userInfo": u, "namespace": namespace, "name": name,
		"kind":     object{"group": resource.Group, "version": resource.Version, "kind": resource.Kind},
		"resource": object{"group": resource.Group, "version": resource.Version, "resource": resource.Plural},
	}
	if operation != "DELETE" {
		request["object"] = subject(fields[0])
	}
	if operation != "CREATE" {
		request["oldObject"] = subject(fields[len(fields)-1])
	}
	return newExample(title, object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

func (u user) reads(title, namespace, secret string) example {
	return newExample(title, object{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": object{
		"user": u.Name, "groups": u.Groups, "resourceAttributes": object{"verb": "get", "resource": "secrets",
			"namespace": namespace, "name": secret},
	}})
}

func newExample(title string, review object) example {
	body, _ := json.Marshal(review) // maps of strings always encode
	return example{title, string(body)}
}

var finalized = object{"metadata": object{"finalizers": []string{"gardener"}}}

func kubeconfigWith(credentials string) object {
	return object{"data": object{"kubeconfig": []byte("users: [{name: u, user: {" + credentials + "}}]")}}
}

func apiServer(key string, value object) object {
	return object{"spec": object{"kubernetes": object{"kubeAPIServer": object{key: value}}}}
}

func auditing(configMap string) object {
	return apiServer("auditConfig", object{"auditPolicy": object{"configMapRef": object{"name": configMap}}})
}

func authenticating(configMap string) object {
	return apiServer("structuredAuthentication", object{"configMapName": configMap})
}

func authorizing(authorizer string) object {
	return apiServer("structuredAuthorization", object{
		"configMapName": "authorization",
		"kubeconfigs":   []object{{"authorizerName": authorizer, "secretName": "policy-engine"}},
	})
}
