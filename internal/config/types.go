// Package config reads the configuration file, in any of its three layouts.
package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	APIVersion = "admissioncontroller.config.gardener.cloud/v1alpha1"
	Kind       = "AdmissionControllerConfiguration"
)

// Values of unknownRequests and of operationMode.
const (
	AllowUnknown = "allow"
	DenyUnknown  = "deny"
	ModeBlock    = "block"
	ModeLog      = "log"
)

// StrictAuditPolicyValidation is the one feature gate.
const StrictAuditPolicyValidation = "StrictAuditPolicyValidation"

// Config is the file. After Parse, defaults are filled in and Server.Webhooks is set whatever the layout.
type Config struct {
	APIVersion             string           `json:"apiVersion"`
	Kind                   string           `json:"kind"`
	GardenClientConnection ClientConnection `json:"gardenClientConnection"`
	LogLevel               string           `json:"logLevel"`
	LogFormat              string           `json:"logFormat"`
	Server                 Server           `json:"server"`
	Debugging              Debugging        `json:"debugging"`
	FeatureGates           map[string]bool  `json:"featureGates"`
	Settings
	// InPlaceOfConfigMap, if set by a command, counts instead of the garden's settings ConfigMap.
	InPlaceOfConfigMap *Settings `json:"-"`
}

// ClientConnection says how to reach the garden. The content types are accepted and ignored.
type ClientConnection struct {
	Kubeconfig         string  `json:"kubeconfig"`
	AcceptContentTypes string  `json:"acceptContentTypes"`
	ContentType        string  `json:"contentType"`
	QPS                float32 `json:"qps"`
	Burst              int32   `json:"burst"`
}

// Server holds the listeners. In the 2020 layout HealthProbes and Metrics stay nil: the HTTPS port serves them.
type Server struct {
	Webhooks            *HTTPSListener    `json:"webhooks"`
	HTTPS               *HTTPSListener    `json:"https"`
	HealthProbes        *Listener         `json:"healthProbes"`
	Metrics             *Listener         `json:"metrics"`
	EnableDebugHandlers bool              `json:"enableDebugHandlers"`
	ResourceAdmission   ResourceAdmission `json:"resourceAdmissionConfiguration"`
}

type Listener struct {
	BindAddress string `json:"bindAddress"`
	Port        int    `json:"port"`
}

type HTTPSListener struct {
	BindAddress string `json:"bindAddress"`
	Port        int    `json:"port"`
	TLS         TLS    `json:"tls"`
}

// TLS names the serving certificate. After Parse both paths are set.
type TLS struct {
	ServerCertDir  string `json:"serverCertDir"`
	ServerCertPath string `json:"serverCertPath"`
	ServerKeyPath  string `json:"serverKeyPath"`
}

type Debugging struct {
	EnableProfiling           bool `json:"enableProfiling"`
	EnableContentionProfiling bool `json:"enableContentionProfiling"`
}

type ResourceAdmission struct {
	OperationMode        *string   `json:"operationMode"`
	Limits               []Limit   `json:"limits"`
	UnrestrictedSubjects []Subject `json:"unrestrictedSubjects"`
}

type Limit struct {
	APIGroups   []string           `json:"apiGroups"`
	APIVersions []string           `json:"apiVersions"`
	Resources   []string           `json:"resources"`
	Size        *resource.Quantity `json:"size"`
	Count       *int64             `json:"count"`
}

// Includes reports whether a list of groups, versions or resources holds a value, or the wildcard.
func Includes(values []string, value string) bool {
	return slices.Contains(values, value) || slices.Contains(values, "*")
}

type Subject struct {
	Kind      string `json:"kind"`
	APIGroup  string `json:"apiGroup"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Overrides are flags that replace keys of the file. An empty one replaces nothing.
type Overrides struct {
	Hardening       string
	UnknownRequests string
}
