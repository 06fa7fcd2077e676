"""The es-cmrm command."""
