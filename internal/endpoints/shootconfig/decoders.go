package shootconfig

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/apis/apiserver"
	apiserverv1alpha1 "k8s.io/apiserver/pkg/apis/apiserver/v1alpha1"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	"k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

var (
	// auditDecoder gives the policy even when it reports unknown or repeated keys.
	auditDecoder     = codecs(serializer.EnableStrict, audit.AddToScheme, auditv1.AddToScheme).UniversalDecoder()
	apiserverDecoder = codecs(serializer.DisableStrict, apiserver.AddToScheme, apiserverv1alpha1.AddToScheme,
		apiserverv1beta1.AddToScheme).UniversalDecoder()
)

func codecs(strictness serializer.CodecFactoryOptionsMutator,
	types ...func(*runtime.Scheme) error) serializer.CodecFactory {
	scheme := runtime.NewScheme()
	for _, add := range types {
		utilruntime.Must(add(scheme))
	}
	return serializer.NewCodecFactory(scheme, strictness)
}
