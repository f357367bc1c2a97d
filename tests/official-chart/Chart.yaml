apiVersion: v2
name: official-stand-in
description: Makes objects under the names that the official operator's chart uses. The test adds the CRDs.
version: 1.0.0
appVersion: v1.100.1
