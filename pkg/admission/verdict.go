package admission

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Verdict is a rule's answer. The zero value refuses.
type Verdict struct {
	Allowed bool
	// Reason is a stable code from a fixed set, for logs and metrics.
	Reason string
	// Code is the HTTP status that a refused client gets.
	Code int32
	// Message is for the client. It says nothing about other tenants' objects.
	Message string
	// Detail is for operators, and is never sent.
	Detail string
	// StatusReason and Field, if set, go into the refusal's Status.
	StatusReason metav1.StatusReason
	Field        string
	// Warnings are made to fit the 4,096 characters that kube-apiserver passes on.
	Warnings []string
	// Patch is a JSON patch.
	Patch []byte
	// AuditAnnotations go into the API server's audit log, with values cut to 4 KiB. It puts the webhook's name and a
	// slash before each key, so a key must be valid as a label's name, with no prefix.
	AuditAnnotations map[string]string
}

// Allow admits a request.
func Allow(reason string) Verdict {
	return Verdict{Allowed: true, Reason: reason}
}

// Deny refuses a request with an HTTP status code.
func Deny(code int32, reason, message string) Verdict {
	return Verdict{Code: code, Reason: reason, Message: message}
}
