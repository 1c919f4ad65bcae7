"""Write fitted surrogates as one ONNX model, in double precision and standard operators.

`graph` records numpy arithmetic as ONNX nodes. `inputs` makes features of the user's units,
`surrogates` names a converter for each kind of surrogate, `model` adds intervals and metadata, and
`file` saves it. To export another surrogate, write its converter and list it in `surrogates`.
"""
