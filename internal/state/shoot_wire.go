package state

import "slices"

type shootWire struct {
	Metadata struct {
		Meta
		UID               string `json:"uid"`
		DeletionTimestamp string `json:"deletionTimestamp"`
		Annotations       struct {
			Issuer string `json:"authentication.gardener.cloud/issuer"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		SeedName               string          `json:"seedName"`
		SecretBindingName      string          `json:"secretBindingName"`
		CredentialsBindingName string          `json:"credentialsBindingName"`
		ExposureClassName      string          `json:"exposureClassName"`
		CloudProfileName       string          `json:"cloudProfileName"`
		CloudProfile           *kindAndName    `json:"cloudProfile"`
		Resources              []namedResource `json:"resources"`
		Region                 string          `json:"region"`
		Provider               struct {
			Workers []struct {
				ControlPlane *struct {
					Backup *backupSection `json:"backup"`
				} `json:"controlPlane"`
			} `json:"workers"`
		} `json:"provider"`
		DNS struct {
			Providers []struct {
				CredentialsRef *localReference `json:"credentialsRef"`
				SecretName     string          `json:"secretName"`
			} `json:"providers"`
		} `json:"dns"`
		Kubernetes struct {
			Version       string        `json:"version"`
			KubeAPIServer kubeAPIServer `json:"kubeAPIServer"`
		} `json:"kubernetes"`
	} `json:"spec"`
	Status struct {
		SeedName      string `json:"seedName"`
		LastOperation struct {
			Type  string `json:"type"`
			State string `json:"state"`
		} `json:"lastOperation"`
		AdvertisedAddresses []struct {
			Name string `json:"name"`
			URL  string `json:"url"`
		} `json:"advertisedAddresses"`
	} `json:"status"`
}

type kubeAPIServer struct {
	AdmissionPlugins []struct {
		KubeconfigSecretName string `json:"kubeconfigSecretName"`
	} `json:"admissionPlugins"`
	AuditConfig struct {
		AuditPolicy struct {
			ConfigMapRef Named `json:"configMapRef"`
		} `json:"auditPolicy"`
	} `json:"auditConfig"`
	EnableAnonymousAuthentication *bool `json:"enableAnonymousAuthentication"`
	ServiceAccountConfig          struct {
		Issuer          *string  `json:"issuer"`
		AcceptedIssuers []string `json:"acceptedIssuers"`
	} `json:"serviceAccountConfig"`
	StructuredAuthentication struct {
		ConfigMapName string `json:"configMapName"`
	} `json:"structuredAuthentication"`
	StructuredAuthorization *Authorization `json:"structuredAuthorization"`
}

func (w *shootWire) meta() *Meta  { return &w.Metadata.Meta }
func (w *shootWire) trim() record { return w.shoot() }

func (w *shootWire) shoot() *Shoot {
	spec, api, operation := &w.Spec, &w.Spec.Kubernetes.KubeAPIServer, w.Status.LastOperation
	shoot := &Shoot{
		Key: w.Metadata.Key, UID: w.Metadata.UID, SeedName: spec.SeedName, StatusSeedName: w.Status.SeedName,
		AuditPolicy: api.AuditConfig.AuditPolicy.ConfigMapRef.Name, Authorization: api.StructuredAuthorization,
		ManagedIssuer: w.Metadata.Annotations.Issuer == "managed",
		Restoring:     operation.Type == "Restore" && operation.State == "Processing",
		MigratingLive: operation.Type == "LiveMigrate" && operation.State == "Processing",
		secretBinding: spec.SecretBindingName, credentialsBinding: spec.CredentialsBindingName,
		exposureClass: spec.ExposureClassName, cloudProfileName: spec.CloudProfileName, cloudProfile: spec.CloudProfile,
		resources: spec.Resources,
	}
	for _, provider := range spec.DNS.Providers {
		if provider.CredentialsRef != nil {
			shoot.dnsCredentials = append(shoot.dnsCredentials, *provider.CredentialsRef)
		} else if provider.SecretName != "" {
			shoot.dnsSecrets = append(shoot.dnsSecrets, provider.SecretName)
		}
	}
	for _, pool := range spec.Provider.Workers {
		if pool.ControlPlane != nil {
			shoot.backup = pool.ControlPlane.Backup.resolve(spec.Region)
			break
		}
	}
	for _, plugin := range api.AdmissionPlugins {
		if plugin.KubeconfigSecretName != "" {
			shoot.pluginSecrets = append(shoot.pluginSecrets, plugin.KubeconfigSecretName)
		}
	}
	if name := api.StructuredAuthentication.ConfigMapName; name != "" {
		shoot.Authentication = &Authentication{name, api.EnableAnonymousAuthentication != nil, w.ownIssuers()}
	}
	return shoot
}

func (w *shootWire) ownIssuers() []string {
	accounts := w.Spec.Kubernetes.KubeAPIServer.ServiceAccountConfig
	issuers := slices.Clone(accounts.AcceptedIssuers)
	if accounts.Issuer != nil {
		issuers = append(issuers, *accounts.Issuer)
	}
	for _, address := range w.Status.AdvertisedAddresses {
		if address.Name == "service-account-issuer" || address.Name == "internal" || address.Name == "external" {
			issuers = append(issuers, address.URL)
		}
	}
	slices.Sort(issuers)
	return slices.Compact(issuers)
}
