"""Result tables as Plotly figures. Their captions are in the templates."""
