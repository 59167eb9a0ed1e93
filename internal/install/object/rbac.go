package object

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Read are the verbs that change nothing.
const Read = "get list watch"

// Rule grants verbs on resources of one API group. Both are lists of words.
func Rule(group, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources),
		Verbs: strings.Fields(verbs), ResourceNames: names}
}

// Account is a ServiceAccount, and builds the objects that grant it rights. All of them get its labels.
type Account metav1.ObjectMeta

// ServiceAccount mounts no token unless a pod asks for one.
func (a Account) ServiceAccount() *Object {
	return From(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta(a), AutomountServiceAccountToken: new(false)})
}

func (a Account) ClusterRole(name string, rules ...rbacv1.PolicyRule) *Object {
	return From(&rbacv1.ClusterRole{ObjectMeta: Meta("", name, a.Labels), Rules: rules})
}

func (a Account) Role(name string, rules ...rbacv1.PolicyRule) *Object {
	return From(&rbacv1.Role{ObjectMeta: Meta(a.Namespace, name, a.Labels), Rules: rules})
}

func (a Account) ClusterRoleBinding(name, role string) *Object {
	return From(&rbacv1.ClusterRoleBinding{ObjectMeta: Meta("", name, a.Labels), Subjects: a.subjects(),
		RoleRef: roleRef("ClusterRole", role)})
}

func (a Account) RoleBinding(name, role string) *Object {
	return From(&rbacv1.RoleBinding{ObjectMeta: Meta(a.Namespace, name, a.Labels), Subjects: a.subjects(),
		RoleRef: roleRef("Role", role)})
}

func (a Account) subjects() []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}
